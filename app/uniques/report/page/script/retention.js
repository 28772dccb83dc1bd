// The triangle of cohorts. It is a table with shaded cells, so it can be read aloud, copied and printed.

// With fewer, a young store's cells would each be as wide as the page.
const LEAST_COLUMNS = 6;

function retentionCells(every) {
  const { periods, cells } = figures.periods[every].retention;
  const all = periods.map(period);
  return cells.map(([label, offset, size, returned]) => {
    const place = all.findIndex((row) => row.label === label);
    const [cohort, later] = [all[place], all[place + offset]];
    return { cohort, later, offset, size, returned: later.loaded ? returned : null };
  });
}

function shareCell({ later, size, returned }, largestShare) {
  if (returned === null) return html("td", { class: "missing", title: words.notLoaded });
  const attributes = {
    class: isPartial(later) ? "share partial" : "share",
    style: `--heat: ${percent((100 * returned) / size / largestShare)}`,
    title: `${periodName(later)}\n${exact(returned)} / ${exact(size)}\n${coverage(later)}`.trim(),
  };
  return html("td", attributes, percentage(returned, size), html("span", { class: "sign" }, "%"));
}

function triangle(returns, every) {
  const largestShare = Math.max(0.01, ...returns.map((cell) => cell.returned / cell.size));
  const offsets = Array.from({ length: Math.max(LEAST_COLUMNS, ...returns.map((cell) => cell.offset)) }, (_, index) => index + 1);
  const rows = [...new Set(returns.map((cell) => cell.cohort))].map((cohort) => {
    const cells = returns.filter((cell) => cell.cohort === cohort);
    // Where there is little room, a week goes by its first day.
    const name = every === "week" ? [html("span", { class: "roomy" }, `${cohort.label} · `), cohort.start] : cohort.label;
    return html(
      "tr",
      {},
      html("th", { scope: "row", title: periodName(cohort) }, name),
      html("td", { class: isPartial(cohort) ? "size partial" : "size" }, exact(cells[0].size)),
      offsets.map((offset) => {
        const cell = cells.find((found) => found.offset === offset);
        return cell ? shareCell(cell, largestShare) : html("td");
      }),
    );
  });
  const head = html(
    "thead",
    {},
    html(
      "tr",
      {},
      html("th", { rowspan: 2 }, words.cohort),
      html("th", { rowspan: 2, class: "size" }, words.size),
      html("th", { colspan: offsets.length }, words.later(every)),
    ),
    html("tr", {}, offsets.map((offset) => html("th", { scope: "col", style: `width: ${percent(80 / offsets.length)}` }, offset))),
  );
  return html("table", { class: "heat" }, head, html("tbody", {}, rows));
}

function showRetention({ every }) {
  const cells = retentionCells(every);
  const returns = cells.filter((cell) => cell.offset > 0);
  const remark = returns.length ? words.retentionRemark(every) : words.noRetention(every);
  const section = card("retention", words.retentionTitle(every), remark);
  section.querySelector(".chart").replaceChildren(returns.length ? triangle(returns, every) : "");
  setTable(section, [
    { heading: words.cohort, read: (cell) => periodName(cell.cohort) },
    numberColumn(words.later(every), (cell) => cell.offset),
    numberColumn(words.size, (cell) => cell.size),
    numberColumn(words.returned, (cell) => cell.returned),
    numberColumn(words.share, (cell) => (cell.returned === null ? null : `${percentage(cell.returned, cell.size)}%`)),
    { heading: words.note, read: (cell) => coverage(cell.later) },
  ], cells);
}
