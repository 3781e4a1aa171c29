import type { RunOverview, Side } from '../../data/source.ts';
import type { Route } from '../shell/route.ts';

/** One side of a comparison, with its run loaded. */
export interface OpenSide extends Side {
  overview: RunOverview;
}

export interface SidesProps {
  before: OpenSide;
  after: OpenSide;
  route: Route;
}
