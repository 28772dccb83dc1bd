// Reading and zooming a chart over time with a mouse, a finger or the arrow keys.
// A slot has a `row`, and its `left` and `right`. These, and each `x`, are percentages of the plot's width.

const DRAG_PIXELS = 12;

const percent = (value) => `${value.toFixed(3)}%`;
const middle = (slot) => (slot.left + slot.right) / 2;

/** The slot of the one day of a gap that lies at `x`, so that a zoom can end inside a gap. */
function dayOfGap({ row, left, right }, x) {
  const days = daysFrom(row.start, row.end);
  const width = (right - left) / days;
  const place = Math.max(0, Math.min(days - 1, Math.floor((x - left) / width)));
  const day = addDays(row.start, place);
  return { row: gapRow(day, day), left: left + place * width, right: left + (place + 1) * width };
}

/** The style that keeps a tip to the roomier side of the places that are being read. */
function beside(...places) {
  const [left, right] = [Math.min(...places), 100 - Math.max(...places)];
  return `${left > right ? "left" : "right"}: 0; max-width: calc(${percent(Math.max(left, right))} - 10px)`;
}

/** `describe` gives the lines of a row's tip. */
function connectPointer(plot, slots, describe) {
  const band = html("div", { class: "band", hidden: "" });
  const tip = html("div", { class: "tip", hidden: "", role: "status" });
  plot.append(band, tip);
  let current = slots.length;
  let press = null;
  let isMouse = false;

  const xOf = (event) => {
    const box = plot.getBoundingClientRect();
    return (100 * (event.clientX - box.left)) / box.width;
  };
  const placeAt = (x) => {
    const found = slots.findIndex((slot) => slot.right > x);
    return found < 0 ? slots.length - 1 : found;
  };
  const isDragging = (event) => press?.pointerId === event.pointerId && Math.abs(event.clientX - press.clientX) >= DRAG_PIXELS;
  const dragged = (event) => [Math.min, Math.max].map((end) => {
    const x = end(xOf(press), xOf(event));
    const slot = slots[placeAt(x)];
    return slot.row.loaded ? slot : dayOfGap(slot, x);
  });
  const mark = (first, last, lines, side) => {
    band.style.cssText = `left: ${first.left}%; width: ${last.right - first.left}%`;
    tip.style.cssText = side;
    tip.replaceChildren(...lines);
    band.hidden = tip.hidden = false;
  };
  const read = (place, x) => {
    current = Math.max(0, Math.min(place, slots.length - 1));
    const slot = slots[current];
    mark(slot, slot, describe(slot.row), beside(middle(slot), x ?? middle(slot)));
  };
  const readAt = (event) => read(placeAt(xOf(event)), xOf(event));
  const clear = () => {
    press = null;
    band.hidden = tip.hidden = true;
  };

  plot.onpointerdown = (event) => {
    if (event.button) return;
    press = event;
    isMouse = event.pointerType === "mouse";
    plot.setPointerCapture(event.pointerId);
    readAt(event);
  };
  plot.onpointermove = (event) => {
    if (!isDragging(event)) return readAt(event);
    const [first, last] = dragged(event);
    mark(first, last, withWholeDates(daySpan(first.row.start, last.row.end)), beside(xOf(event)));
  };
  plot.onpointerup = (event) => {
    if (isDragging(event)) {
      const [first, last] = dragged(event);
      choose({ from: first.row.start, to: last.row.end });
    }
    press = null;
  };
  // A finger leaves as soon as it is lifted, and its tip must stay to be read.
  plot.onpointerleave = (event) => event.pointerType === "mouse" && clear();
  plot.onpointercancel = plot.onblur = clear;
  // Two quick taps are a double click too, but are meant to read two points.
  plot.ondblclick = () => isMouse && unzoom();
  plot.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) read(current + step);
    if (event.key === "Escape") clear();
  };
}
