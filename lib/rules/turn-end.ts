/** Decides whether the end of a turn has work that is worth a second process. */

/** What a hook knows of a turn that has ended well. */
export interface EndedTurn {
  turnMs: number;
  /** A turn of this length is worth an alert. */
  longTurnMs: number;
  isWatched: boolean;
  /** The `sleepAfter` setting is in use, and no look is to come. */
  lacksIdleTimer: boolean;
}

/** Whether an alert is to be sent, or a timer to be set. */
export function needsFollowUp({ turnMs, longTurnMs, isWatched, lacksIdleTimer }: EndedTurn): boolean {
  return lacksIdleTimer || (turnMs >= longTurnMs && !isWatched);
}
