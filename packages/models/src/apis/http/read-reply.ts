import { asText, fieldAt, isShallow, type ServiceSettings } from '@evalq/core';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { object, parseJson } from '../../json.ts';

type ServiceReply =
  | { answer: string; context?: unknown }
  | {
      problem: string;
      /** The part of the reply that explains it. Default: its start. */
      shown?: string;
      /** Another try may succeed. */
      mayPass?: true;
    };

const TOO_DEEP = { problem: 'the reply is nested over 64 levels deep', shown: '' };

/** The answer and the context in a successful reply. What holds no answer is a problem, never an empty answer. */
export function readServiceReply(body: string, contentType: string, settings: ServiceSettings): ServiceReply {
  const text = body.replace(/^\uFEFF/, '');
  if (/event-stream/i.test(contentType)) return readEvents(text, settings);
  const json = parseJson(text);
  if (!isShallow(json)) return TOO_DEEP;
  if (settings.answer === undefined) {
    if (text === '') return { problem: 'the reply is empty' };
    if (/html/i.test(contentType)) return { problem: 'the reply is a web page; check base_url' };
    return { answer: typeof json === 'string' && /json/i.test(contentType) ? json : text };
  }
  if (json === undefined) return { problem: `the reply is not JSON, so it has no "${settings.answer}"` };
  const answer = valueAt(json, settings.answer);
  if (answer === undefined) return { problem: `the reply has no "${settings.answer}"` };
  if (answer === '' && object(json).error) return { problem: 'the reply has an error, and no answer' };
  return { answer: asText(answer), context: valueAt(json, settings.context) };
}

/** The pieces of the answer are joined. The context may come in one event or in several. */
function readEvents(
  text: string,
  { answer: path, context: contextPath, event: name }: ServiceSettings,
): ServiceReply {
  const received: EventSourceMessage[] = [];
  // Some servers leave out the blank line after the last event.
  createParser({ onEvent: (event) => received.push(event) }).feed(`${text}\n\n`);
  const events = received
    .filter(({ data }) => data.trim() !== '[DONE]')
    .map(({ event = 'message', data }) => ({ event, data, json: parseJson(data) }));
  if (!events.every(({ json }) => isShallow(json))) return TOO_DEEP;
  const failed = events.find(
    ({ event, json }) => event === 'error' || object(json).error || object(json).type === 'error',
  );
  if (failed) return { problem: 'the stream reported an error', shown: failed.data, mayPass: true };

  // Text has no path to tell the answer from other events, so by default only those without a name count.
  const wanted = name ?? (path === undefined ? 'message' : undefined);
  const pieces = events
    .filter(({ event }) => wanted === undefined || event === wanted)
    .map(({ data, json }) => (path === undefined ? data : valueAt(json, path)))
    .filter((piece) => piece !== undefined);
  if (pieces.length === 0) {
    return {
      problem: `the stream has no event${wanted ? ` named "${wanted}"` : ''}${path ? ` with "${path}"` : ''}`,
    };
  }
  const found = events.map(({ json }) => valueAt(json, contextPath)).filter((value) => value !== undefined);
  const contexts = [...new Map(found.map((value) => [JSON.stringify(value), value])).values()];
  return {
    answer: pieces.map(asText).join(''),
    context: contexts.length > 1 ? contexts.flat() : contexts[0],
  };
}

/** Null counts as absent. */
function valueAt(json: unknown, path: string | undefined): unknown {
  if (path === undefined || typeof json !== 'object' || json === null) return undefined;
  return fieldAt(json, path.replace(/^\$(?=[.[])/, '')) ?? undefined;
}
