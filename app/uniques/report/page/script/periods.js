// Days, weeks and months as rows, and how much of each is loaded.

/** `loaded` of its `days` are in the report, and `partialDays` of those have only some hours. */
function period([label, start, loaded, days, partialDays]) {
  return { label, start, end: addDays(start, days - 1), loaded, days, partialDays };
}

const isPartial = ({ loaded, days, partialDays }) => loaded < days || partialDays > 0;

function coverage({ loaded, days, partialDays }) {
  if (!loaded) return words.notLoaded;
  if (loaded < days) return words.someDays(loaded, days);
  return partialDays ? words.someHours(days) : "";
}

/** A week's number means little without its dates. */
const periodName = (row) => (row.days === 7 ? `${row.label} (${daySpan(row.start, row.end)})` : row.label);

function loadedPeriods(every) {
  return figures.periods[every].rows.map((row, index) => {
    const [uniques, records, fresh] = row.slice(-3);
    return { ...period(row), index, uniques, records, new: fresh, returning: uniques - fresh };
  });
}

const gapRow = (start, end) => ({ label: daySpan(start, end), start, end, loaded: 0 });

/** The loaded periods that the zoom touches, and a row with no counts for each run of the zoom's other days. */
function timeline({ every, from, to }) {
  const loaded = loadedPeriods(every).filter((row) => row.end >= from && row.start <= to);
  const startAfter = (row) => (row ? addDays(row.end, 1) : from);
  const rows = loaded.flatMap((row, index) => {
    const start = startAfter(loaded[index - 1]);
    return start < row.start ? [gapRow(start, addDays(row.start, -1)), row] : [row];
  });
  const last = loaded.at(-1);
  return last?.end >= to ? rows : [...rows, gapRow(startAfter(last), to)];
}

const periodColumn = (every) => ({ heading: words[every], read: periodName });
const noteColumn = { heading: words.note, read: coverage };
