import { toolMatcher } from '../tools/tool-matcher.ts';

export const toolNotCalled = { schema: toolMatcher };
