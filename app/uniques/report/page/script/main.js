// Shows the page, and shows it again whenever the reader's choices change.

function showView() {
  const view = readView();
  for (const show of [showControls, showLatest, showTrends, showRetention, showGroups]) show(view);
}

translate(document);
connectControls();
showScope();
showTotals();
showView();
showLoads();
addEventListener("hashchange", showView);
