// The searchable sentence view. Sentences are inserted as text nodes and never parsed as HTML.
(() => {
  const PAGE_SIZE = 100;
  const OUTCOME_LABELS = {right: "correct", wrong: "misgendered"};
  const [dataElement, searchInput, datasetSelect, filterSelect, countLabel, list, moreButton] =
    ["sentence-data", "search", "dataset", "filter", "count", "list", "show-more"].map(id => document.getElementById(id));
  if (!list) return;
  const datasets = JSON.parse(dataElement.textContent);
  const hasOutcome = outcome => item => item.outputs.some(output => output[2] === outcome);
  const filters = {
    "Misgendered": hasOutcome("wrong"),
    "Suggestions": hasOutcome("suggestion"),
    "All": () => true,
    "Variants disagree": item => item.outputs.length > 1,
    "Undecided": hasOutcome("undecided"),
    "Gender not stated": item => hasOutcome("masculine")(item) || hasOutcome("feminine")(item),
  };
  const foldCaseAndAccents = text => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const getSearchText = item => item.searchText ??= foldCaseAndAccents(
    [item.location, item.source.join(""), item.reference, ...item.outputs.map(output => output[1].join(""))].join("\n"));

  function createElement(tag, className, ...children) {
    const node = document.createElement(tag);
    node.className = className;
    node.append(...children);
    return node;
  }

  const renderSentence = textRuns => createElement("p", "", ...textRuns.map((text, index) => index % 2 ? createElement("mark", "", text) : text));

  function renderItem(item) {
    const heading = createElement("small", "", [item.location, item.description].filter(Boolean).join(" · "));
    const outputs = item.outputs.map(([systems, textRuns, outcome]) => {
      const caption = createElement("small", "", createElement("b", "", OUTCOME_LABELS[outcome] ?? outcome), " ", systems.join(", "));
      return createElement("div", `output ${outcome}`, caption, renderSentence(textRuns));
    });
    if (item.proposed) {
      outputs.push(createElement("div", "output", createElement("small", "", "proposed"), renderSentence([item.proposed])));
    }
    if (item.reference !== null) {
      outputs.unshift(createElement("div", "output reference", createElement("small", "", "reference"), renderSentence([item.reference])));
    }
    return createElement("article", "", createElement("div", "", heading, renderSentence(item.source)), createElement("div", "", ...outputs));
  }

  let matches = [];
  function appendItems(itemCount) {
    list.append(...matches.slice(list.childElementCount, list.childElementCount + itemCount).map(renderItem));
    moreButton.hidden = list.childElementCount === matches.length;
  }

  function updateList() {
    const {items, total} = datasets[datasetSelect.selectedIndex];
    const words = foldCaseAndAccents(searchInput.value).split(/\s+/);
    matches = items.filter(item => filters[filterSelect.value](item) && words.every(word => getSearchText(item).includes(word)));
    const formatCount = count => count.toLocaleString("en");
    countLabel.textContent = `${formatCount(matches.length)} of ${formatCount(items.length)}.` +
      (total > items.length ? ` This page includes ${formatCount(items.length)} of the ${formatCount(total)} rows, including all misgendered rows.` : "");
    list.replaceChildren();
    appendItems(Number(list.dataset.initialCount));
  }

  function selectDataset() {
    const availableFilters = Object.keys(filters).filter(name => name === "All" || datasets[datasetSelect.selectedIndex].items.some(filters[name]));
    filterSelect.replaceChildren(...availableFilters.map(name => new Option(name)));
    updateList();
  }

  datasetSelect.append(...datasets.map(({name}) => new Option(name)));
  datasetSelect.hidden = datasets.length === 1;
  datasetSelect.onchange = selectDataset;
  filterSelect.onchange = searchInput.oninput = updateList;
  moreButton.onclick = () => appendItems(PAGE_SIZE);
  selectDataset();
})();
