/** The conversations of all accounts. A conversation that has been moved is in two accounts, and only one copy counts. */
import { allSources, type TranscriptSource } from "../../lib/adapters/claude/transcript-files.ts";
import { accountName, coveredAccounts, inAccount, isSameAccount } from "../../lib/adapters/store/accounts.ts";
import { readRecord } from "../../lib/adapters/store/conversations.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import type { Config } from "../../lib/basics/config.ts";
import { fileSize, resolveExistingPart } from "../../lib/basics/files.ts";
import { chooseCopy } from "./choose-copy.ts";
import { accountPath, historyPath, listExports, readPart, sizeInStamp } from "./export-files.ts";
import { MAX_HEADING_BYTES } from "./part.ts";

/** What one account has. */
export interface AccountHistory {
  account: string | undefined;
  /** Its folder of exports, and its folder of notes. */
  history: string;
  clippings: string;
  /** Its transcripts, without those of which another account has the copy that counts. */
  sources: TranscriptSource[];
}

/** What all the accounts have. */
export interface Histories {
  accounts: AccountHistory[];
  /** The exports of the copies that do not count. */
  superseded: Set<string>;
  /** Whether every account could be read. */
  isComplete: boolean;
}

/** All that is in an account, before the copies are compared. */
interface Listing extends AccountHistory {
  /** Accounts can share one History folder through a link. */
  realHistory: string;
  exports: Map<string, string[]>;
  /** The path of each conversation's transcript, by id. */
  transcripts: Map<string, string>;
}

/** Lists each account. Where there are several, an account that cannot be read is reported and left out. */
export async function readHistories(config: Config): Promise<Histories> {
  const covered = coveredAccounts(config);
  if (covered.length === 1) {
    const only = await inAccount(covered[0], () => readAccount(covered[0]));
    return { accounts: [only], superseded: new Set(), isComplete: true };
  }
  const listings = await listAccounts(covered, config);
  const owners = ownersOfCopies(listings);
  const accounts = listings.map((listing) => ({
    ...listing,
    sources: listing.sources.filter(({ id }) => (owners.get(id) ?? listing) === listing),
  }));
  const superseded = new Set(listings.flatMap((listing) => supersededExports(listing, owners)));
  return { accounts, superseded, isComplete: listings.length === covered.length };
}

/** The account whose transcript of that conversation counts, if any account has one. */
export async function accountWithTranscript(id: string, config: Config): Promise<{ account?: string } | undefined> {
  const { accounts } = await readHistories(config);
  return accounts.find(({ sources }) => sources.some((source) => source.id === id && !source.agent));
}

function readAccount(account: string | undefined): AccountHistory {
  return { account, history: historyPath(), clippings: accountPath("Clippings"), sources: allSources(account) };
}

async function listAccounts(accounts: (string | undefined)[], config: Config): Promise<Listing[]> {
  const listings: Listing[] = [];
  for (const account of accounts) {
    try {
      listings.push(await inAccount(account, () => listAccount(account)));
    } catch (error) {
      warn(`Skipping the account ${accountName(account, config)}: ${messageOf(error)}`);
    }
  }
  return listings;
}

function listAccount(account: string | undefined): Listing {
  const history = readAccount(account);
  const transcripts = new Map(history.sources.filter(({ agent }) => !agent).map(({ id, path }) => [id, path]));
  return { ...history, transcripts, exports: listExports(), realHistory: resolveExistingPart(historyPath()) };
}

/** For each conversation that several accounts have, the account whose copy counts. */
function ownersOfCopies(listings: Listing[]): Map<string, Listing> {
  const ids = new Set(listings.flatMap(({ transcripts, exports }) => [...transcripts.keys(), ...exports.keys()]));
  const owners = new Map<string, Listing>();
  for (const id of ids) {
    const holders = listings.filter(({ transcripts, exports }) => transcripts.has(id) || exports.has(id));
    if (holders.length < 2 || id.includes(".")) continue;
    const record = readRecord(id);
    const copies = holders.map((listing) => ({
      listing,
      isRecorded: !!record && isSameAccount(record.account, listing.account),
      bytes: transcriptBytes(listing, id),
      hasTranscript: listing.transcripts.has(id),
    }));
    owners.set(id, chooseCopy(copies).listing);
  }
  return owners;
}

/** Once Claude Code has deleted a transcript, its export still says how long the transcript was. */
function transcriptBytes({ transcripts, exports }: Listing, id: string): number {
  const transcript = transcripts.get(id);
  if (transcript) return fileSize(transcript);
  const lastPath = exports.get(id)?.at(-1);
  const last = lastPath ? readPart(lastPath, MAX_HEADING_BYTES) : undefined;
  return last?.kind === "valid" ? sizeInStamp(last.value.head.stamp) : 0;
}

function supersededExports({ exports, realHistory }: Listing, owners: Map<string, Listing>): string[] {
  return [...exports].flatMap(([key, paths]) => {
    const [id] = key.split(".");
    const owner = owners.get(id);
    return owner && owner.realHistory !== realHistory ? paths : [];
  });
}
