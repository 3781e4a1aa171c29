import {
  type Api,
  caseKey,
  fromUsd,
  type ModelRef,
  type Money,
  modelName,
  type ServiceInfo,
} from '@evalq/core';
import { worstCase } from '@evalq/models/request-body';
import type { Submission } from '@evalq/queue';
import { firstRequests, maxRequests } from '@evalq/trial/expected-requests';
import type { Role } from '@evalq/trial/trial-models';

/** A model's wire format, or what is known of a service. */
export type ApiOf = (model: ModelRef) => Api | ServiceInfo;

export interface Reservation {
  amount: Money;
  model: string;
  key: string;
  /** A service has none. */
  maxOutputTokens?: number;
  role: Role;
}

export interface Estimate {
  /** Among the requests that are known beforehand; a conversation's later ones are longer. */
  largest?: Reservation;
  /** For each lane, what its most expensive trial would cost if every request were billed at that size. */
  guesses: Money[];
}

export function estimate({ manifest, lanes }: Submission, apiOf: ApiOf): Estimate {
  let largest: Reservation | undefined;
  const guesses = lanes.map((lane) => {
    const target = manifest.targets[lane.target];
    let guess = 0;
    for (const testCase of lane.cases.map((index) => manifest.cases[index])) {
      if (!testCase || !target || lane.models.length === 0) continue;
      const requests = firstRequests(manifest, testCase, target).filter(
        ({ role }) => !lane.gradesOnly || role === 'judge',
      );
      const most = lane.gradesOnly ? requests.length : maxRequests(testCase, target);
      for (const { role, ref, request, attachments } of requests) {
        const model = modelName(ref);
        const price = manifest.prices[model];
        const api = apiOf(ref);
        const amount =
          price && typeof api === 'string'
            ? worstCase(request, ref, api, price, attachments)
            : fromUsd(price?.request ?? 0);
        guess = Math.max(guess, amount * most);
        if (amount <= (largest?.amount ?? 0)) continue;
        largest = {
          amount,
          model,
          key: caseKey(testCase),
          maxOutputTokens: typeof api === 'string' ? request.maxOutputTokens : undefined,
          role,
        };
      }
    }
    return guess;
  });
  return { largest, guesses };
}
