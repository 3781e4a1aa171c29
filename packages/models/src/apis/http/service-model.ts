import { randomUUID } from 'node:crypto';
import { modelName, TrialFault } from '@evalq/core';
import type { Json } from '../../json.ts';
import type { MeteredSender } from '../../metered-sender.ts';
import type { Model } from '../../model.ts';
import { writeServiceRequest } from './write-request.ts';

/** A service as one attempt uses it: all its requests are one conversation. */
export function serviceModel(sender: MeteredSender, row: Json = {}): Model {
  const { ref, endpoint, price } = sender.settings;
  const session = { id: randomUUID(), model: ref.model, row };
  // The submitter refuses these, but it may have known another worker's configuration.
  const cannot = (what: string) =>
    new TrialFault('setup', `${modelName(ref)} is an HTTP service, and cannot ${what}`);
  return {
    ref,
    api: 'http',
    priced: price !== undefined,
    tally: sender.tally,
    async complete(request, signal) {
      if (request.tools?.length) throw cannot('be offered tools');
      if (request.messages.some(({ images }) => images?.length)) throw cannot('be sent images');
      const written = writeServiceRequest(endpoint.provider, request, session);
      return (await sender.send({ api: 'http', ...written, signal })).reply;
    },
    gateway() {
      throw cannot("be an agent's model");
    },
  };
}
