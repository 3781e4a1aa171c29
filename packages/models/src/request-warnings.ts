import { formatCount, type ModelRef, modelName } from '@evalq/core';
import { type Json, object } from './json.ts';
import type { ModelRequest } from './model.ts';
import type { Provider } from './providers.ts';
import { normalised } from './request-body.ts';
import { RAISE_CONTEXT } from './services/ollama.ts';

/** Reasoning alone often takes more than this. */
const LOW_OUTPUT_LIMIT = 4096;

/** Ids of models that reason unless told not to. */
const REASONING_MODELS = [
  /^(o\d|gpt-oss|gpt-5(?![.\d]|-chat)|gpt-5\.[5-9]|gpt-[6-9])/,
  /^gemini-(2\.5|[3-9])(?!.*lite)/,
  /^claude-[a-z]+-[5-9]/,
  /^deepseek-(flash|v4|r1|reasoner)/,
  /^(qwq|magistral|qwen3(?!.*(instruct|coder)))|thinking|(?<!non-)reasoning/,
];

const NO_TEMPERATURE = /^claude-[a-z]+-(4[-.][7-9]\b|[5-9])/;

export interface RequestUse {
  ref: ModelRef;
  provider: Provider | undefined;
  request: ModelRequest;
  role: 'model' | 'agent' | 'user' | 'judge';
}

/** What is likely to go wrong with requests like this one, as far as the model's id and settings show. */
export function requestWarnings({ ref, provider, request, role }: RequestUse): string[] {
  const name = modelName(ref);
  const id = ref.model.toLowerCase().replace(/^.*\//, '');
  const { maxOutputTokens, temperature = 1, params = {}, tools } = request;
  const reasons = reasoningSetting(params) ?? REASONING_MODELS.some((pattern) => pattern.test(id));
  const remedy = role === 'judge' ? 'Choose a judge that reasons less' : 'Raise max_output_tokens';
  return [
    reasons &&
      maxOutputTokens <= LOW_OUTPUT_LIMIT &&
      `${role === 'judge' || role === 'user' ? `the ${role} ` : ''}${name} reasons within its limit of ${formatCount(maxOutputTokens)} output tokens, and may reach it before it answers. ${remedy} if replies are cut.`,
    temperature !== 1 &&
      NO_TEMPERATURE.test(id) &&
      `${name} refuses requests that set a temperature. Remove temperature.`,
    provider?.service === 'ollama' &&
      (role === 'agent' || Boolean(tools?.length)) &&
      `${name}: Ollama silently drops old messages past its context, which may be only 4,096 tokens. For a tool loop, ${RAISE_CONTEXT}.`,
  ].filter((warning) => warning !== false);
}

/** Whether `params` switch reasoning on or off; undefined where they leave it to the model. */
function reasoningSetting(params: Json): boolean | undefined {
  const gemini = object(object(normalised('gemini', params).generationConfig).thinkingConfig);
  const setting =
    params.reasoning_effort ??
    object(params.reasoning).effort ??
    object(params.reasoning).enabled ??
    object(params.thinking).type ??
    object(params.chat_template_kwargs).enable_thinking ??
    gemini.thinkingBudget ??
    gemini.thinkingLevel;
  return setting == null ? undefined : !/^(none|minimal|disabled|false|0)$/i.test(String(setting));
}
