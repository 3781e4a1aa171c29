import { pi } from './pi.ts';
import type { Preset } from './preset.ts';

export type { Preset };

export const presets: Record<string, Preset> = { pi };
