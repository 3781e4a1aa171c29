import type { Ajv } from 'ajv';

export function loadAjv(draft: '07' | '2020'): { Ajv: typeof Ajv; addFormats(ajv: Ajv): void };
