import type { RunOverview } from '../../data/source.ts';
import type { Route } from '../shell/route.ts';

export interface RunProps {
  /** The id in the address, which is not the report's own for a baseline that the store lacks. */
  run: string;
  overview: RunOverview;
  route: Route;
}
