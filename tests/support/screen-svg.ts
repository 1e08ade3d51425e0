/** Draws screens from `tmux capture-pane -e` as an SVG that plays them in a loop. It has no script, so GitHub shows it. */
import stringWidth from "string-width";

/** One screen, with its escapes, and how long it stays. */
export interface Frame {
  screen: string;
  seconds: number;
}

/** The size of the terminal, in cells. */
export interface Size {
  columns: number;
  lines: number;
}

interface Style {
  colour?: string;
  background?: string;
  isBold?: boolean;
  isDim?: boolean;
  isReversed?: boolean;
}

/** Neighbouring cells that are drawn as one piece of text. */
interface Run {
  text: string;
  column: number;
  width: number;
  style: Style;
}

const FONT_PX = 15;
const CELL_PX = 9;
const LINE_PX = 18;
const BASELINE_PX = 14;
const MARGIN_PX = 12;
const FONTS = "ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace";
const FOREGROUND = "#ddd";
const BACKGROUND = "#1c1c1c";
const DARK_COLOURS = ["#000", "#e66", "#6b6", "#db5", "#6ae", "#c8d", "#5bc", "#ddd"];
const BRIGHT_COLOURS = ["#888", "#f88", "#8e8", "#fe8", "#9cf", "#eaf", "#8ef", "#fff"];

// deno-lint-ignore no-control-regex
const STYLE_OR_TEXT = /\x1b\[([\d;:]*)m|\x1b\][^\x1b]*\x1b\\|([^\x1b]+)/g;
/** A font may lack any letter beyond ASCII, and take it from one of another width. So each starts a run of its own. */
const PIECES = /[!-~]+(?: [!-~]+)*|(\P{M}\p{M}*)\1*/gu;

/** The SVG of these frames. A viewer that does not animate shows the frame with the index `still`. */
export function framesToSvg(frames: Frame[], { columns, lines }: Size, { still = 0 } = {}): string {
  const width = columns * CELL_PX + 2 * MARGIN_PX;
  const height = lines * LINE_PX + 2 * MARGIN_PX;
  const drawnFrames = frames.map(({ screen }) => readRuns(screen).map((runs) => runs.map(drawRun).join("")));
  // Most lines are in several frames, so each is stored once.
  const drawnLines = [...new Set(drawnFrames.flat())].filter(Boolean);
  const useLine = (line: string, row: number): string =>
    line && `<use href="#l${drawnLines.indexOf(line)}" y="${row * LINE_PX}"/>`;
  const placeFrame = (frame: string[], index: number): string =>
    `<g transform="translate(${MARGIN_PX} ${MARGIN_PX + index * height})">${frame.map(useLine).join("")}</g>`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">`,
    `<style>${styleSheet(frames, height, still)}</style>`,
    "<defs>",
    ...drawnLines.map((line, index) => `<g id="l${index}">${line}</g>`),
    "</defs>",
    `<rect width="${width}" height="${height}" rx="6" fill="${BACKGROUND}"/>`,
    `<g id="film" fill="${FOREGROUND}">`,
    ...drawnFrames.map(placeFrame),
    "</g>",
    "</svg>\n",
  ].join("\n");
}

/** The frames lie one below the other, and the animation moves each into view in turn. */
function styleSheet(frames: Frame[], height: number, still: number): string {
  const secondsUntil = (index: number): number => frames.slice(0, index).reduce((sum, { seconds }) => sum + seconds, 0);
  const total = secondsUntil(frames.length);
  const show = (index: number): string => `transform:translateY(${-index * height}px)`;
  const steps = frames.map((_, index) => `${(100 * secondsUntil(index) / total).toFixed(1)}%{${show(index)}}`);
  return [
    `svg{font:${FONT_PX}px ${FONTS};font-variant-emoji:text}`,
    `#film{${show(still)};animation:play ${total.toFixed(1)}s step-end infinite}`,
    `@keyframes play{${steps.join("")}}`,
    "@media (prefers-reduced-motion){#film{animation:none}}",
  ].join("\n");
}

/** The runs of each line. A style lasts beyond the end of its line. */
function readRuns(screen: string): Run[][] {
  let style: Style = {};
  return screen.split("\n").map((line) => {
    const runs: Run[] = [];
    let column = 0;
    for (const [, codes, text = ""] of line.matchAll(STYLE_OR_TEXT)) {
      if (codes !== undefined) style = withCodes(style, codes.split(";").map(Number));
      for (const [piece] of text.matchAll(PIECES)) {
        const width = stringWidth(piece);
        runs.push({ text: piece, column, width, style });
        column += width;
      }
    }
    return runs;
  });
}

/** The style after the numbers of one escape. */
function withCodes(style: Style, [code, ...rest]: number[]): Style {
  if (code === undefined) return style;
  if (code === 0) return withCodes({}, rest);
  if (code !== 38 && code !== 48) return withCodes({ ...style, ...changeFor(code) }, rest);
  const isIndexed = rest[0] === 5;
  const colour = isIndexed ? indexedColour(rest[1]) : hexColour(rest.slice(1, 4));
  return withCodes({ ...style, [code === 38 ? "colour" : "background"]: colour }, rest.slice(isIndexed ? 2 : 4));
}

function changeFor(code: number): Style {
  if (code === 1) return { isBold: true };
  if (code === 2) return { isDim: true };
  if (code === 22) return { isBold: false, isDim: false };
  if (code === 7 || code === 27) return { isReversed: code === 7 };
  // 39 and 49 are past the end of the list, and so give the default.
  if (code >= 30 && code <= 39) return { colour: DARK_COLOURS[code - 30] };
  if (code >= 40 && code <= 49) return { background: DARK_COLOURS[code - 40] };
  if (code >= 90 && code <= 97) return { colour: BRIGHT_COLOURS[code - 90] };
  if (code >= 100 && code <= 107) return { background: BRIGHT_COLOURS[code - 100] };
  return {};
}

/** xterm's 256 colours: the 16 named ones, a cube with six levels, and 24 greys. */
function indexedColour(index: number): string {
  if (index < 16) return [...DARK_COLOURS, ...BRIGHT_COLOURS][index];
  if (index >= 232) return hexColour(Array(3).fill(8 + (index - 232) * 10));
  const levels = [36, 6, 1].map((step) => Math.floor((index - 16) / step) % 6);
  return hexColour(levels.map((level) => level && 55 + level * 40));
}

function hexColour(channels: number[]): string {
  return `#${channels.map((channel) => channel.toString(16).padStart(2, "0")).join("")}`;
}

function drawRun({ text, column, width, style }: Run): string {
  const colour = style.isReversed ? style.background ?? BACKGROUND : style.colour;
  const background = style.isReversed ? style.colour ?? FOREGROUND : style.background;
  const x = column * CELL_PX;
  const length = width * CELL_PX;
  const box = background
    ? `<rect x="${x}" width="${length}" height="${LINE_PX}" fill="${background}" shape-rendering="crispEdges"/>`
    : "";
  if (!text.trim()) return box;
  const attributes = [
    `x="${x}" y="${BASELINE_PX}"`,
    width > 1 && `textLength="${length}"`,
    colour && `fill="${colour}"`,
    style.isBold && 'font-weight="bold"',
    style.isDim && 'opacity=".6"',
  ];
  const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  // Few fonts have the triangle of Claude Code's footer, so it is drawn as its common twin.
  return `${box}<text ${attributes.filter(Boolean).join(" ")}>${escaped.replaceAll("⏵", "▸")}</text>`;
}
