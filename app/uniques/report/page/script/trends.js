// The cards of counts over time.

const measureSeries = (measure, ink) => ({ name: words[measure], ink, at: (row) => ({ ...row, value: row[measure] }) });

function showSeries(section, view, series, marks) {
  const rows = timeline(view);
  if (series.length > 1) setKey(section, series);
  drawChart(section, rows, view.every, series, marks);
  setTable(section, [
    periodColumn(view.every),
    ...series.map(({ name, at }) => numberColumn(name, (row) => (row.loaded ? at(row)?.value : null))),
    { heading: words.note, read: (row) => seriesNote(row, series) },
  ], rows);
}

function showTrends(view) {
  const { every } = view;
  showSeries(card("uniques", words.uniquesTitle(every), words.uniquesRemark), view, [measureSeries("uniques", FIRST_INK)]);
  showSeries(card("records", words.recordsTitle(every), words.recordsRemark), view, [measureSeries("records", FIRST_INK)]);

  const windows = figures.rolling.map(({ length, rows }, place) => ({
    name: words.window(length),
    ink: [FIRST_INK, SECOND_INK][place],
    at({ index }) {
      if (!rows[index]) return null;
      const [loaded, days, partialDays, value] = rows[index];
      return { loaded, days, partialDays, value };
    },
  }));
  showSeries(card("rolling", words.rollingTitle, words.rollingRemark), { ...view, every: "day" }, windows);

  const visitors = [measureSeries("returning", FIRST_INK), measureSeries("new", SECOND_INK)];
  showSeries(card("new", words.newTitle(every), words.newRemark(every)), view, visitors, stackedBars);
}
