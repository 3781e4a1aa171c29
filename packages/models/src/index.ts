export { createModels, type Models } from './create-models.ts';
export type * from './model.ts';
export { type Provider, resolveProviders } from './providers.ts';
