/** What a check finds. */

export interface Finding {
  level: "ok" | "warning" | "fault";
  message: string;
  cure: string | null;
}

export type Findings = (Finding | false | undefined)[];

export const ok = (message: string): Finding => ({ level: "ok", message, cure: null });
export const warning = (message: string, cure: string): Finding => ({ level: "warning", message, cure });
export const fault = (message: string, cure: string): Finding => ({ level: "fault", message, cure });

export const INSTALL = 'run "claude-kit install" from the checkout or package';
