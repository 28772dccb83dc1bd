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

/** The periods that the zoom touches, with one row that has no counts for each run of missing ones. */
function timeline({ every, from, to }) {
  const rows = loadedPeriods(every).flatMap((row, index, all) => {
    const [start, end] = [index ? addDays(all[index - 1].end, 1) : row.start, addDays(row.start, -1)];
    return start < row.start ? [{ label: daySpan(start, end), start, end, loaded: 0 }, row] : [row];
  });
  return rows.filter((row) => row.end >= from && row.start <= to);
}

const periodColumn = (every) => ({ heading: words[every], read: periodName });
const noteColumn = { heading: words.note, read: coverage };
