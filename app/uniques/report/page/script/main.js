// Shows the page, and shows it again whenever the reader's choices change.

function showView() {
  const view = readView();
  for (const show of [showControls, showLatest, showTrends, showRetention, showGroups]) show(view);
}

/** Cards change their height with the view. The one in the middle of the screen stays where it is. */
function showViewInPlace() {
  const watched = [...document.querySelectorAll("section")].find((each) => each.getBoundingClientRect().bottom > innerHeight / 2);
  const before = watched?.getBoundingClientRect().top;
  showView();
  if (watched && scrollY) scrollBy(0, watched.getBoundingClientRect().top - before);
}

translate(document);
connectControls();
showScope();
showTotals();
showView();
showLoads();
addEventListener("hashchange", showViewInPlace);
