// The files that the store holds now, and what became of their records.

function showLoads() {
  const { files, older } = figures.loads;
  const rows = older ? [...files, { ...older, name: words.olderFiles(older.count) }] : files;
  const section = card("loads", words.loadsTitle, sentences(
    words.loadsRemark(files.length + (older?.count ?? 0)),
    older && words.loadsCut(older.count),
    rows.some((file) => file.kept > file.inReport) && words.loadsDiffer,
    rows.some((file) => file.read === undefined) && words.loadsUnknown,
  ));
  // This table is the card's whole content, so it is not folded away.
  section.querySelector("details").replaceWith(section.querySelector(".numbers"));

  const total = (side) => (file) => file[side] && sum(Object.values(file[side]));
  const why = (file) => words.list(
    Object.entries({ ...file.rejected, ...file.skipped }).map(([reason, count]) => `${words.reasons[reason] ?? reason} ${exact(count)}`),
  );
  setTable(section, [
    { heading: words.file, kind: "name", read: (file) => file.name },
    { heading: words.firstDay, kind: "date", read: (file) => file.first },
    { heading: words.lastDay, kind: "date", read: (file) => file.last },
    numberColumn(words.read, (file) => file.read),
    numberColumn(words.skipped, total("skipped")),
    { ...numberColumn(words.rejected, total("rejected")), isAlert: total("rejected") },
    numberColumn(words.kept, (file) => file.kept),
    numberColumn(words.inReport, (file) => file.inReport),
    { heading: words.why, read: why },
    { heading: words.loadedAt, kind: "date", read: (file) => file.at },
  ], rows);
}
