/** Decides which copy counts, of a conversation that is in several accounts. */

/** One account's copy: a transcript, an export, or both. */
export interface Copy {
  /** Our record says that the conversation runs in this account. */
  isRecorded: boolean;
  /** The transcript's length, now or when it was exported. */
  bytes: number;
  hasTranscript: boolean;
}

/** The recorded copy, else the longest. Of equally long copies, it is the first that can be resumed. */
export function chooseCopy<T extends Copy>(copies: T[]): T {
  const [longest] = copies.toSorted((a, b) => b.bytes - a.bytes || Number(b.hasTranscript) - Number(a.hasTranscript));
  return copies.find(({ isRecorded }) => isRecorded) ?? longest;
}
