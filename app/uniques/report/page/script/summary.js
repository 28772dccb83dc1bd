// The top of the page: what the report covers, its totals, and the last whole period.

const NAMED_SPANS = 5;

const tile = (name, value, ...more) => html("div", {}, html("dt", {}, name), html("dd", {}, exact(value)), more);

/** The latest of many, so that they do not fill the first screen. */
const latestOf = (spans) => words.latestOf(spans.slice(-NAMED_SPANS), spans.slice(0, -NAMED_SPANS).length);

function showScope() {
  setText(byId("scope"), sentences(
    words.ids(words.list(figures.id)),
    words.zone(figures.zone),
    figures.isFiltered && words.filtered,
    figures.droppedBefore && words.dropped(figures.droppedBefore),
  ));
  setText(byId("lacking"), sentences(
    figures.gaps.length && words.gaps(latestOf(figures.gaps.map((ends) => daySpan(...ends)))),
    figures.partialDays.length && words.partialDays(latestOf(figures.partialDays)),
  ));
  const { records, days, moreDays } = figures.stray;
  setText(byId("stray"), days.length ? words.stray(records, words.list(days), moreDays) : "");
}

function showTotals() {
  card("totals", words.totals, daySpan(figures.first, figures.last)).querySelector("dl").append(
    tile(words.uniques, figures.uniques),
    tile(words.records, figures.records),
    tile(words.daysLoaded, figures.loadedDays),
    tile(words.daysMissing, figures.missingDays),
  );
}

function change(now, before) {
  if (now === before) return html("dd", { class: "change" }, words.unchanged);
  const [kind, arrow, sign] = now > before ? ["rise", "▲", "+"] : ["fall", "▼", "−"];
  const size = Math.abs(now - before);
  const share = before ? `${percentage(size, before)}% ` : "";
  return html("dd", { class: `change ${kind}` }, `${arrow} ${share}(${sign}${exact(size)})`);
}

const comparison = (now, before) => [change(now, before), html("dd", { class: "before" }, words.before(before))];

/** A partial period would look like a fall, so only whole ones are compared. */
function showLatest({ every }) {
  const whole = loadedPeriods(every).filter((row) => !isPartial(row));
  const latest = whole.at(-1);
  const before = latest && whole.find((row) => row.end === addDays(latest.start, -1));
  let remark = words.noLatest(every);
  if (latest) remark = before ? words.against(periodName(latest), before.label) : words.alone(periodName(latest), every);
  const tiles = (latest ? ["uniques", "records", "new"] : []).map((measure) => (
    tile(words[measure], latest[measure], ...(before ? comparison(latest[measure], before[measure]) : []))
  ));
  card("latest", words.latest(every), remark).querySelector("dl").replaceChildren(...tiles);
}
