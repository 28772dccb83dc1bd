// The top of the page: what the report covers, its totals, and the last whole period.

const tile = (name, value, ...more) => html("div", {}, html("dt", {}, name), html("dd", {}, exact(value)), more);

function showScope() {
  const scope = sentences(
    words.ids(words.list(figures.id)),
    words.zone(figures.zone),
    figures.partialDays.length && words.partialDays(words.list(figures.partialDays)),
    figures.isFiltered && words.filtered,
    figures.droppedBefore && words.dropped(figures.droppedBefore),
  );
  byId("scope").replaceChildren(...withWholeDates(scope));
  const { records, days, moreDays } = figures.stray;
  byId("stray").textContent = days.length ? words.stray(records, words.list(days), moreDays) : "";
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

/** A partial period would look like a fall, so only whole ones are compared. */
function showLatest({ every }) {
  const whole = loadedPeriods(every).filter((row) => !isPartial(row));
  const latest = whole.at(-1);
  const before = latest && whole.find((row) => row.end === addDays(latest.start, -1));
  let remark = words.noLatest(every);
  if (latest) remark = before ? words.against(periodName(latest), before.label) : words.alone(periodName(latest), every);
  const tiles = (latest ? ["uniques", "records", "new"] : []).map((measure) => (
    tile(words[measure], latest[measure], before ? change(latest[measure], before[measure]) : "")
  ));
  card("latest", words.latest(every), remark).querySelector("dl").replaceChildren(...tiles);
}
