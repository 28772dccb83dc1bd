// What the reader has chosen: the period, the zoom and the groups. It is kept in the address, so a reload keeps it.

const PERIOD_DAYS = { day: 1, week: 7, month: 30.44 };

function isInReport(text) {
  const isDay = Number.isFinite(Date.parse(text)) && addDays(text, 0) === text;
  return isDay && figures.first <= text && text <= figures.last;
}

function readView() {
  const given = new URLSearchParams(location.hash.slice(1));
  const day = (name, otherwise) => (isInReport(given.get(name)) ? given.get(name) : otherwise);
  const usual = figures.loadedDays <= 120 ? "day" : figures.loadedDays <= 800 ? "week" : "month";
  const [from, to] = [day("from", figures.first), day("to", figures.last)].sort();
  return {
    every: Object.keys(PERIOD_DAYS).find((every) => every === given.get("every")) ?? usual,
    from,
    to,
    isZoomed: from !== figures.first || to !== figures.last,
    // For each column, the ranks of the groups that its chart over time shows.
    ranks: figures.groups.map((_, index) => ((given.get(`groups${index}`) ?? "0.1.2").match(/\d+/g) ?? []).map(Number)),
  };
}

/** A choice of null goes back to its default. */
function choose(choices) {
  const given = new URLSearchParams(location.hash.slice(1));
  // The period is always named, since a browser takes a bare # for the top of the page.
  for (const [name, value] of Object.entries({ every: readView().every, ...choices })) {
    if (value === null) given.delete(name);
    else given.set(name, value);
  }
  location.replace(`#${given}`);
}

const unzoom = () => choose({ from: null, to: null });
