// Lines and stacked bars over time, as SVG. Every position is a percentage of the plot.
// A series has a `name`, an `ink`, and `at(row)`, which gives a `value` with its coverage, or null.

const [FIRST_INK, SECOND_INK] = ["var(--first)", "var(--second)"];
// With more points than this, markers would merge into a smear.
const MARKED_POINTS = 45;
const LONG_GAP_DAYS = 31;
// The least distance between dates, in percent. The style sheet shows the set that fits.
const TICK_GAPS = { many: 18, few: 32 };

/** A run of missing periods is drawn shorter when it would squeeze the loaded ones. */
function slotsOf(rows, every) {
  const sized = rows.map((row) => {
    const days = daysFrom(row.start, row.end);
    const periods = row.loaded ? 1 : days / PERIOD_DAYS[every];
    const isShortened = days > LONG_GAP_DAYS && periods > Math.max(2, rows.length / 2);
    return { row, isShortened, width: isShortened ? Math.max(2, rows.length / 4) : periods };
  });
  const unit = 100 / sum(sized.map((slot) => slot.width));
  let edge = 0;
  return sized.map((slot) => ({ ...slot, left: edge, right: (edge += slot.width * unit) }));
}

function gapBand(slot) {
  const band = svg("rect", { class: "gap", x: percent(slot.left), width: percent(slot.right - slot.left), height: "100%" });
  return slot.isShortened ? [band, svg("text", { class: "break", x: percent(middle(slot)), y: "50%" }, "//")] : [band];
}

/** Round numbers from zero to at least `largest`. */
function levelsUpTo(largest) {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, largest / 5)));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => 5 * size >= largest);
  return Array.from({ length: Math.ceil(largest / step) + 1 }, (_, index) => index * step);
}

function dateTicks(slots, every) {
  return Object.entries(TICK_GAPS).map(([kind, gap]) => {
    let free = 0;
    const ticks = slots.flatMap((slot) => {
      const place = middle(slot);
      // Near the right edge a date is pushed inwards, so it needs more room before it.
      const isAtEdge = place > 100 - gap / 2.5;
      if (!slot.row.loaded || place < free || (isAtEdge && free + gap / 3 > 100)) return [];
      free = place + gap;
      const x = percent(place);
      const anchor = isAtEdge ? { x: "100%", "text-anchor": "end" } : { x, "text-anchor": "middle" };
      return [
        svg("line", { class: "rule", x1: x, x2: x, y1: "100%", y2: "103%" }),
        svg("text", { class: "tick", ...anchor, y: "100%", dy: "1.6em" }, every === "month" ? slot.row.label : slot.row.start),
      ];
    });
    return svg("g", { class: kind }, ticks);
  });
}

/** Each line is solid between whole periods, dotted to and from partial ones, and broken at missing ones. */
function lines(slots, series, height) {
  return series.map(({ ink, at }) => {
    const points = slots.map((slot) => {
      const found = slot.row.loaded ? at(slot.row) : null;
      return found && { x: middle(slot), y: 100 - height(found.value), kind: isPartial(found) ? "partial" : "whole" };
    });
    const paths = { whole: "", partial: "" };
    const markers = [];
    let lastKind = null;
    points.forEach((point, place) => {
      const [before, after] = [points[place - 1], points[place + 1]];
      const kind = point && before && (before.kind === "partial" ? "partial" : point.kind);
      if (kind) paths[kind] += `${kind === lastKind ? "" : `M${before.x},${before.y}`}L${point.x},${point.y}`;
      lastKind = kind;
      if (point && (points.length <= MARKED_POINTS || (before?.kind !== point.kind && after?.kind !== point.kind))) {
        markers.push(svg("circle", { class: `point ${point.kind}`, cx: percent(point.x), cy: percent(point.y), r: 3 }));
      }
    });
    // A path takes no percentages, so it gets a square of 100 that is stretched over the plot.
    const strokes = Object.entries(paths).map(([kind, d]) => svg("path", { class: `line ${kind}`, d }));
    const square = svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, strokes);
    return svg("g", { class: "series", style: `--ink: ${ink}` }, square, markers);
  });
}

function stackedBars(slots, series, height) {
  return slots.filter((slot) => slot.row.loaded).flatMap((slot) => {
    const width = Math.min(12, (slot.right - slot.left) * (slots.length > 120 ? 1 : 0.8));
    const across = { x: percent(middle(slot) - width / 2), width: percent(width), "shape-rendering": "crispEdges" };
    let top = 100;
    const bars = series.map(({ ink, at }) => {
      const size = height(at(slot.row).value);
      top -= size;
      return svg("rect", { class: "bar", style: `--ink: ${ink}`, ...across, y: percent(top), height: percent(size) });
    });
    if (!isPartial(slot.row)) return bars;
    return [...bars, svg("rect", { class: "hatch", ...across, y: percent(top), height: percent(100 - top) })];
  });
}

/** How much is loaded of what each series counts. Series are named only where they differ, as windows do. */
function seriesNote(row, series) {
  if (!row.loaded) return coverage(row);
  const notes = series.filter(({ at }) => at(row)).map(({ name, at }) => [name, coverage(at(row))]);
  if (notes.every(([, note]) => note === notes[0][1])) return notes[0]?.[1] ?? "";
  return words.list(notes.filter(([, note]) => note).map(([name, note]) => `${name} ${note}`));
}

function tipLines(row, series) {
  const readings = series.filter(({ at }) => row.loaded && at(row)).map(({ name, ink, at }) => (
    html("div", { class: "reading" }, swatch(ink), html("b", {}, exact(at(row).value)), cutName(name))
  ));
  return [html("div", {}, withWholeDates(periodName(row))), ...readings, html("div", {}, seriesNote(row, series))];
}

function drawChart(section, rows, every, series, marks = lines) {
  const slots = slotsOf(rows, every);
  const reach = (row) => {
    const values = series.map(({ at }) => at(row)?.value ?? 0);
    return marks === stackedBars ? sum(values) : Math.max(...values);
  };
  const levels = levelsUpTo(rows.filter((row) => row.loaded).reduce((most, row) => Math.max(most, reach(row)), 1));
  const height = (value) => (100 * value) / levels.at(-1);
  const short = new Intl.NumberFormat(document.documentElement.lang, { notation: "compact", maximumSignificantDigits: 3 });
  const labels = levels.map((level) => (levels.at(-1) < 1e6 ? exact(level) : short.format(level)));
  const grid = levels.flatMap((level, place) => {
    const y = percent(100 - height(level));
    return [svg("line", { class: "rule", x2: "100%", y1: y, y2: y }), svg("text", { class: "level", x: -6, y }, labels[place])];
  });
  const gaps = slots.filter((slot) => !slot.row.loaded).flatMap(gapBand);
  const drawing = svg("svg", { role: "img", "aria-label": titleOf(section) }, gaps, grid, dateTicks(slots, every), marks(slots, series, height));
  const gutter = Math.max(5, 1.5 + Math.max(...labels.map((label) => label.length)));
  const plot = html("div", { class: "plot", tabindex: 0, style: `--gutter: ${gutter}ch` }, drawing);
  if (slots.length) connectPointer(plot, slots, (row) => tipLines(row, series));
  section.querySelector(".chart").replaceChildren(plot);
}
