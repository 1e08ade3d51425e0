/** Reads tmux's layout strings. From tmux 3.7 they can hold floating panes, which `select-layout` does not take back. */

/** The size and position of a floating pane. */
export interface FloatingPane {
  paneId: string;
  width: number;
  height: number;
  x: number;
  y: number;
}

const PANE_CELL = /(\d+)x(\d+),(-?\d+),(-?\d+),(\d+)(?![\dx])/g;
/** A floating pane is in the tree of cells, and once more in this list at the end. */
const FLOATING_LIST = /<.*>$/;

/** The ids of a layout's tiled panes, in order. They come before the window's floating panes. */
export function layoutPanes(layout: string): string[] {
  const floating = floatingPanes(layout).map(({ paneId }) => paneId);
  return panesIn(layout).map(({ paneId }) => paneId).filter((paneId) => !floating.includes(paneId));
}

/** A layout's floating panes, oldest first. */
export function floatingPanes(layout: string): FloatingPane[] {
  const age = ({ paneId }: FloatingPane): number => Number(paneId.slice(1));
  return panesIn(layout.match(FLOATING_LIST)?.[0] ?? "").sort((a, b) => age(a) - age(b));
}

function panesIn(text: string): FloatingPane[] {
  return [...text.matchAll(PANE_CELL)].map((match) => {
    const [width, height, x, y, id] = match.slice(1).map(Number);
    return { paneId: `%${id}`, width, height, x, y };
  });
}

/** The layout without its floating panes, in the form that every tmux accepts. */
export function tiledLayout(layout: string): string {
  if (!FLOATING_LIST.test(layout)) return layout;
  const tiled = layoutPanes(layout);
  const tree = layout.replace(/^\w+,/, "").replace(FLOATING_LIST, "")
    .replace(PANE_CELL, (cell, ...groups) => tiled.includes(`%${groups[4]}`) ? cell : "")
    .replace(/,+(?=[,\]}])|(?<=[[{]),+/g, "");
  const cells = withoutWrapper(tree);
  return `${checksum(cells)},${cells}`;
}

/** tmux wraps the whole tree in a group to hold a floating pane. Without that pane, the group has one member. */
function withoutWrapper(tree: string): string {
  const [, size, inside] = tree.match(/^(\d+x\d+),\d+,\d+[[{](.*)[\]}]$/) ?? [];
  return inside?.startsWith(`${size},`) ? inside : tree;
}

function checksum(cells: string): string {
  let sum = 0;
  for (const letter of cells) sum = ((sum >> 1) + ((sum & 1) << 15) + letter.charCodeAt(0)) & 0xffff;
  return sum.toString(16).padStart(4, "0");
}
