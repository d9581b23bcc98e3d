// Zooming and a shared cursor for the page's timelines. The page is whole without it.

/**
 * Steps, each with the milliseconds since the one before. With no values, the moments start and end stretches.
 * @typedef {{label: string, colour: string, stroke: string, gaps: number[], values: (number | null)[]}} Packed
 * @typedef {Packed & {times: number[]}} Series
 * @typedef {{unit: string, lines: Series[], shades: Series[], strip: Series[]}} Panel
 * @typedef {{start: number | null, end: number, timeSteps: number[], panels: Panel[]}} Plots
 * @typedef {Plots & {noteGaps: number[], notes: string[]}} Data
 * @typedef {{from: number, until: number}} View
 */

const DAY = 86_400_000;
const NARROWEST_VIEW = 20_000;
const HINT = "Point at a plot to read it. Drag across it to zoom in, and double-click to zoom out.";

/** @type {(gaps: number[]) => number[]} */
const runningSum = (gaps) => {
  let sum = 0;
  return gaps.map((gap) => (sum += gap));
};

/** @type {(packed: string) => Promise<Data>} */
const unpack = async (packed) => {
  const bytes = Uint8Array.from(atob(packed), (char) => char.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  /** @type {Data} */
  const data = await new Response(stream).json();
  for (const series of data.panels.flatMap((panel) => [...panel.lines, ...panel.shades, ...panel.strip])) {
    series.times = runningSum(series.gaps);
  }
  return data;
};

/**
 * The index of the last moment that is not after `time`, or -1.
 * @type {(times: number[], time: number) => number}
 */
const indexAt = (times, time) => {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    [low, high] = times[middle] <= time ? [middle + 1, high] : [low, middle];
  }
  return low - 1;
};

/** @type {(series: Series, time: number) => boolean} */
const covers = (series, time) => indexAt(series.times, time) % 2 === 0;

/**
 * The steps of a series that are in view, cut to it.
 * @type {(series: Series, view: View) => (View & {index: number})[]}
 */
const stepsIn = ({ times }, view) => {
  const first = Math.max(indexAt(times, view.from), 0);
  return times.slice(first, indexAt(times, view.until) + 1).map((time, offset) => ({
    index: first + offset,
    from: Math.max(time, view.from),
    until: Math.min(times[first + offset + 1] ?? Infinity, view.until),
  }));
};

/** @type {(value: number, unit: string, notation?: "compact") => string} */
const amount = (value, unit, notation) =>
  value.toLocaleString("en", {
    style: unit === "share" ? "percent" : "decimal",
    notation,
    maximumSignificantDigits: Math.abs(value) < 1000 || notation ? 3 : undefined,
  }).replace("K", "k");

/** @type {(data: Data, time: number, brief?: boolean) => string} */
const moment = ({ start }, time, brief) => {
  if (start === null) {
    const parts = [time / DAY, (time / 3_600_000) % 24, (time / 60_000) % 60, (time / 1000) % 60].map(Math.floor);
    return parts.map((part, index) => (part ? part + "dhms"[index] : "")).join("") || "0s";
  }
  const date = new Date(start + time);
  const [day, clock] = date.toISOString().slice(0, 19).split("T");
  if (!brief) return `${day} ${clock}`;
  if (clock !== "00:00:00") return clock.replace(/:00$/, "");
  return date.toLocaleDateString("en", { month: "short", day: "numeric", timeZone: "UTC" });
};

/** @type {(tag: string, content: (string | Node)[], style?: string) => HTMLElement} */
const element = (tag, content, style = "") => {
  const made = document.createElement(tag);
  made.append(...content);
  made.style.cssText = style;
  return made;
};

/** @type {(attributes: Record<string, string>) => SVGElement} */
const path = (attributes) => {
  const made = document.createElementNS("http://www.w3.org/2000/svg", "path");
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
};

/** @type {(data: Data, view: View) => HTMLElement[]} */
const timeLabels = (data, { from, until }) => {
  const rough = (until - from) / 8;
  const step = data.timeSteps.map((seconds) => seconds * 1000).find((length) => length >= rough);
  const [length, start] = [step ?? Math.ceil(rough / DAY) * DAY, data.start ?? 0];
  const round = Math.min(length, DAY);
  const labels = [];
  for (let time = Math.ceil((start + from) / round) * round - start; time <= until; time += length) {
    labels.push(element("span", [moment(data, time, true)], `left:${((time - from) / (until - from)) * 100}%`));
  }
  return labels;
};

/**
 * Round values from 0 to above the lines in view. A limit counts only if they come near it.
 * @type {(panel: Panel, view: View) => number[]}
 */
const levels = (panel, view) => {
  const peaks = panel.lines.map((line) =>
    stepsIn(line, view).reduce((most, { index }) => Math.max(most, line.values[index] ?? 0), 0),
  );
  const data = Math.max(0, ...peaks.filter((_, index) => panel.lines[index].stroke !== "limit"));
  const most = Math.max(data, ...peaks.filter((peak) => peak <= data * 1.5)) || 1;
  const power = 10 ** Math.floor(Math.log10(most / 5));
  const round = [1, 2, 5].map((factor) => factor * power).find((step) => step >= most / 5) ?? power * 10;
  const step = panel.unit === "count" ? Math.max(round, 1) : round;
  return Array.from({ length: Math.ceil(most / step - 1e-9) + 1 }, (_, index) => index * step);
};

/**
 * Draws part of the run into a plot or a strip.
 * @type {(svg: SVGSVGElement, view: View, stretches: Series[], lines: Series[], top: number) => void}
 */
const draw = (svg, view, stretches, lines, top) => {
  const { width, height } = svg.viewBox.baseVal;
  /** @type {(time: number) => number} */
  const x = (time) => Math.round(((time - view.from) / (view.until - view.from)) * width);
  const shapes = stretches.flatMap((series) => {
    const spans = stepsIn(series, view).filter(({ index }) => index % 2 === 0);
    /** @type {(depth: number, opacity: string) => SVGElement} */
    const band = (depth, opacity) => {
      const boxes = spans.map(({ from, until }) => `M${x(from)} 0H${Math.max(x(until), x(from) + 1)}V${depth}H${x(from)}Z`);
      return path({ d: boxes.join(""), fill: series.colour, opacity });
    };
    return lines.length ? [band(height, "0.2"), band(height / 25, "1")] : [band(height, "1")];
  });
  for (const line of lines) {
    let [d, below, joined] = ["", `M0 ${height}`, false];
    for (const { index, from, until } of stepsIn(line, view)) {
      const y = Math.round(height * (1 - (line.values[index] ?? Infinity) / top));
      if (y >= 0) d += `${joined ? "V" : `M${x(from)} `}${y}H${x(until)}`;
      below += `H${x(from)}V${y >= 0 ? y : height}H${x(until)}`;
      joined = y >= 0;
    }
    const area = line.stroke === "area";
    if (area) shapes.push(path({ d: `${below}V${height}Z`, fill: line.colour, opacity: "0.28" }));
    const dashes = area || line.stroke === "solid" ? "none" : "7 5";
    shapes.push(path({ d, fill: "none", stroke: line.colour, "stroke-width": area ? "2" : "3", "stroke-dasharray": dashes }));
  }
  svg.replaceChildren(...shapes);
};

/** A figure that follows the page's view and cursor. */
class Timeline {
  /**
   * @param {HTMLElement} figure
   * @param {Data} data
   */
  constructor(figure, data) {
    this.figure = figure;
    this.data = data;
    this.noteTimes = runningSum(data.noteGaps);
    this.view = { from: 0, until: data.end };
    /** @type {number | null} */
    this.cursor = null;
    this.panels = [...figure.querySelectorAll(".panel")];
    /** What was drawn for the whole run, to go back to. */
    this.whole = [...figure.querySelectorAll("svg, .levels, .times")].map((part) => ({ part, nodes: [...part.childNodes] }));
    this.output = element("output", [HINT]);
  }

  /** @param {View} view */
  show(view) {
    this.view = view;
    if (view.until - view.from >= this.data.end) {
      for (const { part, nodes } of this.whole) part.replaceChildren(...nodes);
      return;
    }
    this.data.panels.forEach((panel, index) => {
      const [plot, strip] = this.panels[index].querySelectorAll("svg");
      const values = levels(panel, view);
      const top = values[values.length - 1];
      draw(plot, view, panel.shades, panel.lines, top);
      if (strip) draw(strip, view, panel.strip, [], top);
      const labels = values.map((value) =>
        element("span", [element("span", [amount(value, panel.unit, "compact")])], `bottom:${(value / top) * 100}%`),
      );
      this.panels[index].querySelector(".levels")?.replaceChildren(...labels);
      this.panels[index].querySelector(".times")?.replaceChildren(...timeLabels(this.data, view));
    });
  }

  /** @param {number} time */
  point(time) {
    const { from, until } = this.view;
    this.cursor = time;
    this.figure.classList.toggle("pointing", from <= time && time <= until);
    this.figure.style.setProperty("--cursor", `${((time - from) / (until - from)) * 100}%`);
    this.data.panels.forEach((panel, index) => {
      const values = panel.lines.map((line) => line.values[indexAt(line.times, time)]);
      const texts = values.map((value) => (typeof value === "number" ? amount(value, panel.unit) : ""));
      const marks = [...panel.shades, ...panel.strip].map((series) => (covers(series, time) ? "◀" : ""));
      this.panels[index].querySelectorAll(".key b").forEach((slot, key) => {
        slot.textContent = [...texts, ...marks][key];
      });
    });
    const note = this.data.notes[indexAt(this.noteTimes, time)] ?? "";
    this.output.replaceChildren(element("strong", [moment(this.data, time)]), " ", note);
  }
}

/**
 * Makes a timeline's pointer, keys and buttons move all that cover the same time.
 * @type {(timeline: Timeline, all: Timeline[]) => void}
 */
const connect = (timeline, all) => {
  const { figure, data } = timeline;
  const linked = all.filter((other) => other.data.end === data.end && other.data.start === data.start);
  const span = () => timeline.view.until - timeline.view.from;
  const cursor = () => timeline.cursor ?? timeline.view.from + span() / 2;
  /** @type {(time: number) => void} */
  const point = (time) => {
    for (const other of linked) other.point(Math.min(Math.max(time, 0), data.end));
  };
  /** @type {(middle: number, wanted: number) => void} */
  const zoom = (middle, wanted) => {
    const length = Math.min(Math.max(wanted, NARROWEST_VIEW), data.end);
    const from = Math.min(Math.max(middle - length / 2, 0), data.end - length);
    for (const other of linked) other.show({ from, until: from + length });
    if (timeline.cursor !== null) point(timeline.cursor);
  };
  /** @type {(steps: number) => void} */
  const move = (steps) => {
    point(cursor() + (steps * span()) / 100);
    if (cursor() < timeline.view.from || cursor() > timeline.view.until) zoom(cursor(), span());
  };
  /** @type {Record<string, () => void>} */
  const keys = {
    "+": () => zoom(cursor(), span() / 2),
    "-": () => zoom(cursor(), span() * 2),
    Escape: () => zoom(0, data.end),
    ArrowLeft: () => move(-1),
    ArrowRight: () => move(1),
  };

  const readout = element("div", [timeline.output]);
  for (const [text, title, key] of [["+", "Zoom in", "+"], ["−", "Zoom out", "-"], ["All", "Show the whole run", "Escape"]]) {
    const button = element("button", [text]);
    button.title = button.ariaLabel = title;
    button.addEventListener("click", keys[key]);
    readout.append(button);
  }
  readout.className = "readout";
  // An overlay has a line for each of its sides, and the plots must not move as those come and go.
  readout.style.setProperty("--lines", `${Math.min(Math.max(data.notes.at(-1)?.split("\n").length ?? 0, 2), 7)}`);
  figure.querySelector("figcaption")?.after(readout);
  figure.tabIndex = 0;
  figure.addEventListener("keydown", (event) => {
    if (!Object.hasOwn(keys, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  });

  for (const plot of /** @type {NodeListOf<HTMLElement>} */ (figure.querySelectorAll(".plot, .strip"))) {
    /** @type {number | null} */
    let pressed = null;
    /** @type {(event: PointerEvent) => number} */
    const share = (event) => {
      const { left, width } = plot.getBoundingClientRect();
      return Math.min(Math.max((event.clientX - left) / width, 0), 1);
    };
    /** @type {(event: PointerEvent) => void} */
    const follow = (event) => {
      point(timeline.view.from + share(event) * span());
      figure.style.setProperty("--drag-from", `${Math.min(pressed ?? 1, share(event)) * 100}%`);
      figure.style.setProperty("--drag-width", `${Math.abs((pressed ?? share(event)) - share(event)) * 100}%`);
    };
    plot.addEventListener("pointerdown", (event) => {
      // A finger slides the cursor, and zooms with the buttons.
      pressed = event.pointerType === "touch" || event.button !== 0 ? null : share(event);
      plot.setPointerCapture(event.pointerId);
      follow(event);
    });
    plot.addEventListener("pointermove", follow);
    plot.addEventListener("pointerup", (event) => {
      const [from, until] = [pressed ?? share(event), share(event)];
      const dragged = Math.abs(until - from);
      pressed = null;
      if (dragged > 0.005) zoom(timeline.view.from + ((from + until) / 2) * span(), dragged * span());
      follow(event);
    });
    plot.addEventListener("dblclick", keys.Escape);
  }
  figure.classList.add("live");
};

const figures = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("figure.timeline")]);
const timelines = await Promise.all(
  figures.map(async (figure) => new Timeline(figure, await unpack(figure.dataset.series ?? ""))),
);
for (const timeline of timelines) connect(timeline, timelines);
