import { isObject } from '@evalq/core';
import { parse } from 'yaml';
import { NotCarriedOver } from '../notes.ts';
import { parseJson } from '../read-prompts.ts';
import type { Nunjucks, Vars } from './nunjucks.ts';
import { Text } from './text.ts';

export interface Message {
  role: string;
  content: Text;
}

/** The messages that promptfoo would send. The last is the user's. */
export function renderPrompt(template: string, vars: Vars, nunjucks: Nunjucks): Message[] {
  const chat = parseJson(template);
  if (chat) return messagesOf(chat, (text) => Text.of(text, nunjucks.render(text, vars), vars));

  const rendered = nunjucks.renderUnlessUnclosed(template, withRenderedValues(vars, nunjucks));
  const literal = (text: string) => new Text(text);
  if (rendered.trimStart().startsWith('- role:')) return messagesOf(parseChatYaml(rendered), literal);
  if (/^\s*\[\s*\{.*\]\s*$/s.test(rendered)) return messagesOf(parseJson(rendered), literal);
  return messagesOf([{ role: 'user', content: rendered }], () => Text.of(template, rendered, vars));
}

/** A var is itself a template, unless it names a var that the test lacks. */
function withRenderedValues(vars: Vars, nunjucks: Nunjucks): Vars {
  const render = (value: unknown) => {
    if (typeof value !== 'string') return value;
    const named = [...value.matchAll(/(?:\{\{|\{%\s*if\s|\{%\s*for\s+\w+\s+in\s)\s*([A-Za-z_]\w*)/g)];
    const isComplete = named.every(([, name = '']) => name === 'env' || vars[name] !== undefined);
    return isComplete ? nunjucks.renderUnlessUnclosed(value, vars) : value;
  };
  return Object.fromEntries(Object.entries(vars).map(([name, value]) => [name, render(value)]));
}

function parseChatYaml(text: string): unknown {
  try {
    return parse(text, { logLevel: 'error' });
  } catch {
    return undefined;
  }
}

function messagesOf(chat: unknown, toText: (content: string) => Text): Message[] {
  if (!Array.isArray(chat)) throw new NotCarriedOver('the prompt is not a valid list of {role, content}');
  const messages = chat.map((message: unknown, index) => {
    const { role, content, ...others } = isObject(message) ? message : {};
    const [part, second] = Array.isArray(content) ? content : [{ text: content }];
    const text: unknown = second === undefined && isObject(part) ? part.text : undefined;
    const roles = index === 0 ? ['system', 'developer', 'user', 'assistant'] : ['user', 'assistant'];
    if (typeof text !== 'string' || !roles.includes(String(role)) || Object.keys(others).length > 0) {
      throw new NotCarriedOver(
        `message ${index + 1} of the prompt is not one text from the user or the assistant, or an opening system prompt`,
      );
    }
    return { role: role === 'developer' ? 'system' : String(role), content: toText(text) };
  });
  const last = messages.at(-1);
  if (last?.role !== 'user' || last.content.value.trim() === '')
    throw new NotCarriedOver('the prompt is empty, or does not end with a message from the user');
  return messages;
}
