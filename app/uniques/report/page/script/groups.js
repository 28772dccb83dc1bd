// Two cards for each column that the store groups by: its top groups, and any of them over time.

const groupName = (group) => group.name || words.empty;
// Steps of the golden angle keep the hues of neighbouring ranks far apart.
const groupInk = (rank) => `oklch(calc(var(--lightness) + ${[0, 8, -8][Math.floor(rank / 5) % 3]}%) 0.16 ${260 + 137.5 * rank})`;

function showRanking(section, column, groups) {
  const bars = groups.flatMap((group) => [
    cutName(groupName(group)),
    html("i", { style: `width: ${percent((100 * group.uniques) / groups[0].uniques)}` }),
    html("b", {}, exact(group.uniques)),
  ]);
  section.querySelector(".chart").replaceChildren(html("div", { class: "ranking" }, bars));
  setTable(section, [
    { heading: column, kind: "name", read: groupName },
    numberColumn(words.uniques, (group) => group.uniques),
    numberColumn(words.records, (group) => group.records),
  ], groups);
}

function showGroupChoice(key, groups, ranks, index) {
  const boxes = () => [...key.querySelectorAll("input")];
  // The boxes are made once, so that the keyboard's focus stays on the one that was just ticked.
  if (!key.children.length) {
    key.append(...groups.map((group, rank) => html(
      "label",
      { style: `--ink: ${groupInk(rank)}` },
      html("input", { type: "checkbox", value: rank }),
      swatch(groupInk(rank)),
      cutName(groupName(group)),
    )));
    key.onchange = () => choose({ [`groups${index}`]: boxes().filter((box) => box.checked).map((box) => box.value).join(".") });
  }
  boxes().forEach((box, rank) => { box.checked = ranks.includes(rank); });
}

function showGroupTrend(view, column, groups, index) {
  const { every } = view;
  const periods = loadedPeriods(every);
  // A group's counts are those of the latest periods, which may be fewer than all.
  const skipped = periods.length - (groups[0]?.trend[every].length ?? periods.length);
  const since = periods[skipped].start;
  const remark = sentences(words.trendRemark, skipped && words.trendSince(since));
  const section = card(`trend-${index}`, words.trendTitle(column, every), remark);
  const series = groups
    .map((group, rank) => ({
      name: groupName(group),
      ink: groupInk(rank),
      at: (row) => ({ ...row, value: group.trend[every][row.index - skipped] }),
    }))
    .filter((_, rank) => view.ranks[index].includes(rank));
  const rows = timeline(view).filter((row) => !skipped || row.start >= since);
  showGroupChoice(section.querySelector(".key"), groups, view.ranks[index], index);
  drawChart(section, rows, every, series);
  setTable(section, [
    periodColumn(every),
    { heading: column, kind: "name", read: (row) => row.name },
    numberColumn(words.uniques, (row) => row.value),
    noteColumn,
  ], rows.flatMap((row) => (row.loaded ? series.map(({ name, at }) => ({ ...at(row), name })) : [row])));
}

function showGroups(view) {
  figures.groups.forEach(({ column, holdsIds, count, rows }, index) => {
    const name = /^\d+$/.test(column) ? words.column(column) : column;
    const remark = holdsIds ? words.groupsAreIds : words.groupsRemark(rows.length, count);
    const section = card(`groups-${index}`, words.groupsTitle(name), remark);
    if (holdsIds) {
      section.style.gridColumn = "1 / -1";
      section.replaceChildren(...section.querySelectorAll("h2, p"));
    } else {
      showRanking(section, name, rows);
      showGroupTrend(view, name, rows, index);
    }
  });
}
