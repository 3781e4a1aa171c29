import { z } from 'zod';

export const maxCostUsd = { schema: z.number().min(0) };
