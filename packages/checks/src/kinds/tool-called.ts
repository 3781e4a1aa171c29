import { toolMatcher } from '../tools/tool-matcher.ts';

export const toolCalled = { schema: toolMatcher };
