/** Recognises the programs that confine another. */

const SANDBOX =
  /(?:^|[\s/"'])(bwrap|firejail|nsjail|unshare|nsenter|sandbox-exec|minijail0|landrun|proot|chroot|systemd-nspawn|srt|nono|safehouse|flatpak|apptainer|docker|podman)(?=$|[\s"'])/m;

/** The first sandbox that a command line, or a script, names. */
export function sandboxNamedIn(text: string): string | undefined {
  return text.replace(/^\s*#.*/gm, "").match(SANDBOX)?.[1];
}

/** The limits that a process has and its terminal's has not, in words. A trait that one of them hides is passed over. */
export function addedLimits(
  own: Record<string, string | undefined>,
  terminals: Record<string, string | undefined>,
): string | undefined {
  const differing = Object.keys(own).filter((trait) =>
    own[trait] && terminals[trait] && own[trait] !== terminals[trait]
  );
  return differing.length ? `its own ${differing.join(", ")}` : undefined;
}
