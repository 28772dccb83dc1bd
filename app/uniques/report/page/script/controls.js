// The bar at the top, where the reader chooses the period and the dates of the zoom.

const OPEN_ENDS = { from: figures.first, to: figures.last };
// A browser reports a new date at each key. So the field that is being typed in may hold a date that is not meant.
let typedIn = null;

function connectDate(end, other) {
  const input = byId(end);
  const isCrossed = () => byId("from").value > byId("to").value;
  const zoom = () => choose({ from: byId("from").value, to: byId("to").value });
  // A date outside the report leaves its end open, and one beyond the other end opens that end.
  const finish = () => {
    typedIn = null;
    if (!isInReport(input.value)) input.value = OPEN_ENDS[end];
    if (isCrossed()) byId(other).value = OPEN_ENDS[other];
    if (input.value !== readView()[end]) zoom();
  };
  input.onkeydown = (event) => {
    typedIn = input;
    if (event.key === "Enter") finish();
  };
  input.onchange = () => {
    if (typedIn !== input) finish();
    else if (isInReport(input.value) && !isCrossed()) zoom();
  };
  input.onblur = () => typedIn === input && finish();
}

function connectControls() {
  byId("every").onchange = (event) => choose({ every: event.target.value });
  byId("unzoom").onclick = unzoom;
  connectDate("from", "to");
  connectDate("to", "from");
}

function showControls(view) {
  document.querySelector(`#every [value=${view.every}]`).checked = true;
  for (const end of ["from", "to"]) {
    if (byId(end) !== typedIn) byId(end).value = view[end];
  }
  byId("unzoom").disabled = !view.isZoomed;
  setText(byId("zoomed"), view.isZoomed ? words.zoomed(daySpan(view.from, view.to)) : "");
}
