// Reading and zooming a chart over time with a mouse, a finger or the arrow keys.

const DRAG_PIXELS = 12;

/** Each slot has a `row`, and its `left` and `right` in percent. `describe` gives the lines of a row's tip. */
function connectPointer(plot, slots, describe) {
  const band = html("div", { class: "band", hidden: "" });
  const tip = html("div", { class: "tip", hidden: "", role: "status" });
  plot.append(band, tip);
  let current = slots.length;
  let pressedAt = null;

  const placeAt = (clientX) => {
    const box = plot.getBoundingClientRect();
    const found = slots.findIndex((slot) => slot.right > (100 * (clientX - box.left)) / box.width);
    return found < 0 ? slots.length - 1 : found;
  };
  const isDragging = (event) => pressedAt !== null && Math.abs(event.clientX - pressedAt) >= DRAG_PIXELS;
  const dragged = (event) => [Math.min, Math.max].map((end) => slots[placeAt(end(pressedAt, event.clientX))]);
  const mark = (first, last, lines) => {
    band.style.cssText = `left: ${first.left}%; width: ${last.right - first.left}%`;
    // The tip stays on the side of the chart that is not being read.
    tip.style.cssText = first.left + last.right > 100 ? "left: 0" : "right: 0";
    tip.replaceChildren(...lines);
    band.hidden = tip.hidden = false;
  };
  const read = (place) => {
    current = Math.max(0, Math.min(place, slots.length - 1));
    mark(slots[current], slots[current], describe(slots[current].row));
  };
  const clear = () => {
    pressedAt = null;
    band.hidden = tip.hidden = true;
  };

  plot.onpointerdown = (event) => {
    if (event.button) return;
    pressedAt = event.clientX;
    plot.setPointerCapture(event.pointerId);
    read(placeAt(event.clientX));
  };
  plot.onpointermove = (event) => {
    if (!isDragging(event)) return read(placeAt(event.clientX));
    const [first, last] = dragged(event);
    mark(first, last, [daySpan(first.row.start, last.row.end)]);
  };
  plot.onpointerup = (event) => {
    if (isDragging(event)) {
      const [first, last] = dragged(event);
      choose({ from: first.row.start, to: last.row.end });
    }
    pressedAt = null;
  };
  // A finger leaves as soon as it is lifted, and its tip must stay to be read.
  plot.onpointerleave = (event) => event.pointerType === "mouse" && clear();
  plot.onpointercancel = plot.onblur = clear;
  plot.ondblclick = unzoom;
  plot.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) read(current + step);
    if (event.key === "Escape") clear();
  };
}
