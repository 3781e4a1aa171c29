import { contentImages } from '../images/inline-images.ts';
import type { AgentTurn, Message, RequestedCall } from '../model.ts';
import { separateReasoning } from '../separate-reasoning.ts';

/** Collects what an agent sent, in any API, as the messages that the rest of evalq knows. */
export class Conversation {
  readonly #system: string[] = [];
  readonly #messages: Message[] = [];
  readonly #toolNames = new Map<string, string>();

  system(text: string): void {
    if (text) this.#system.push(text);
  }

  /** `parts`, here and in `result`, is the content as it was sent. Its images are kept. */
  user(text: string, parts?: unknown): void {
    const shown = imagesIn(parts);
    if (text || shown) this.#messages.push({ role: 'user', text, ...shown });
  }

  /** Joins a turn that arrives in pieces. */
  assistant(text: string, calls: RequestedCall[]): void {
    for (const { id, name } of calls) this.#toolNames.set(id, name);
    const last = this.#messages.at(-1);
    if (last?.role !== 'assistant') {
      this.#messages.push({ role: 'assistant', text, calls });
      return;
    }
    last.text += text;
    for (const call of calls) last.calls.push(call);
  }

  result(call_id: string, text: string, parts?: unknown, is_error = false): void {
    const name = this.#toolNames.get(call_id) ?? '';
    this.#messages.push({
      role: 'tool',
      call_id,
      name,
      text,
      ...imagesIn(parts),
      ...(is_error && { is_error }),
    });
  }

  read(): Omit<AgentTurn, 'reply'> {
    return {
      ...(this.#system.length > 0 && { system: this.#system.join('\n\n') }),
      messages: this.#messages.map((message) =>
        message.role === 'assistant' ? separateReasoning(message) : message,
      ),
    };
  }
}

function imagesIn(parts: unknown): Pick<Message, 'images'> | undefined {
  const images = contentImages(parts);
  return images.length > 0 ? { images } : undefined;
}
