export { createModels, type ModelSettings, type Models } from './create-models.ts';
export type * from './model.ts';
export { findPrice } from './price/find-price.ts';
export { defaultModel, type Provider, resolveProviders } from './providers.ts';
export { reservedParams, unboundedParams, worstCase } from './request-body.ts';
export { requestWarnings } from './request-warnings.ts';
