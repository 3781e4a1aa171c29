import { z } from 'zod';

export const maxTurns = { schema: z.int().min(1) };
