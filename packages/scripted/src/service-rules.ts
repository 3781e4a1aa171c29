import { InvalidRequest } from './formats/format.ts';
import type { ScriptedRequest } from './script.ts';

/** A real service whose behaviour the scripted server can imitate. */
export type Service = 'openrouter' | 'ollama';

const OLLAMA_CONTEXT = 4096;

/** What OpenRouter's dearest host charges, as a multiple of the list price. */
const DEAR_HOST = 3;

/** Refuses what the real model of that name refuses. */
export function requireModelRules({ api, model, tools, body }: ScriptedRequest): void {
  const chatWithTools = api === 'openai-chat' && tools.length > 0;
  if (chatWithTools && /^gpt-(5\.[6-9]|6)/.test(model) && body.reasoning_effort !== 'none')
    throw new InvalidRequest(`${model} takes no function tools while it reasons: use /v1/responses.`);
  if (chatWithTools && model.startsWith('deepseek')) {
    const messages = body.messages as { role: string; reasoning_content?: unknown }[];
    if (
      messages.some(
        ({ role, reasoning_content }) => role === 'assistant' && typeof reasoning_content !== 'string',
      )
    )
      throw new InvalidRequest('In thinking mode, every assistant message must carry reasoning_content.');
  }
  if (api === 'anthropic' && /^claude-[a-z]+-(4-[7-9]|5)/.test(model) && (body.temperature ?? 1) !== 1)
    throw new InvalidRequest('`temperature` is deprecated for this model.');
}

/** Ollama answers a conversation that outgrows its context from what is left of it, and says nothing. */
export function contextLimit(service: Service | undefined): number {
  return service === 'ollama' ? OLLAMA_CONTEXT : Number.POSITIVE_INFINITY;
}

/** OpenRouter takes its dearest host unless the request sets a lower `max_price`. */
export function priceFactor({ body }: ScriptedRequest, list: { input: number; output: number }): number {
  const { max_price } = (body.provider ?? {}) as { max_price?: { prompt?: number; completion?: number } };
  const { prompt = Infinity, completion = Infinity } = max_price ?? {};
  return prompt >= DEAR_HOST * list.input && completion >= DEAR_HOST * list.output ? DEAR_HOST : 1;
}

/** Anthropic's threads: a request that continues one is billed for the history that the server kept. */
export class Threads {
  readonly #tokens = new Map<string, number>();

  /** The input tokens to bill, given the request's own. */
  inputTokens({ body, index }: ScriptedRequest, own: number): number {
    const thread = body.thread as { previous_message_id?: string } | undefined;
    if (!thread) return own;
    const total = own + (this.#tokens.get(thread.previous_message_id ?? '') ?? 0);
    this.#tokens.set(`msg_scripted_${index}`, total);
    return total;
  }
}
