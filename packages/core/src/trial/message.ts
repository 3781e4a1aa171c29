import type { z } from 'zod';
import type * as schemas from '../schemas/message.ts';
import { isObject } from '../values/json.ts';

export type Message = z.infer<typeof schemas.messageSchema>;
export type AssistantMessage = Extract<Message, { role: 'assistant' }>;
export type ToolMessage = Extract<Message, { role: 'tool' }>;
export type Image = NonNullable<Message['images']>[number];
export type RequestedCall = z.infer<typeof schemas.requestedCallSchema>;

/** Deeper JSON still parses, but writing it out again would overflow the stack. */
const MAX_DEPTH = 64;

export function isShallow(value: unknown, depth = MAX_DEPTH): boolean {
  if (typeof value !== 'object' || value === null) return true;
  return depth > 0 && Object.values(value).every((child) => isShallow(child, depth - 1));
}

/** The object that a model wrote, or else its text as it stands. Some servers send nothing for no arguments. */
export function parseArguments(json: string): Record<string, unknown> | string {
  if (json.trim() === '') return {};
  try {
    const value: unknown = JSON.parse(json);
    return isObject(value) && isShallow(value) ? value : json;
  } catch {
    return json;
  }
}
