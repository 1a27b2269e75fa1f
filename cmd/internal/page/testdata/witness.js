// Tells the seeded test what a person would see, and what the page sends. It asks the page's own
// scripts nothing: a thing is on the screen if the browser finds it at its own coordinates.
(() => {
  const middle = (element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return { X: x + width / 2, Y: y + height / 2 };
  };
  const isAt = (element) => element.contains(document.elementFromPoint(middle(element).X, middle(element).Y));
  const visible = (selector) => [...document.querySelectorAll(selector)].filter(isAt);

  // A dialog covers the ticket and names it.
  const refOnScreen = () => visible("dialog h2, .ticket h2")[0]?.textContent.match(/[\w-]+:\d+/)?.[0] ?? "";

  const decisions = [];
  const unanswered = new Set();
  const send = fetch;
  window.fetch = (url, options) => {
    const answer = send(url, options);
    const [, ref, verb] = url.match(/tickets\/(.+)\/(\w+)$/) ?? [];
    if (ref) decisions.push({ Ref: ref, Verb: verb, OnScreen: refOnScreen(), Digest: JSON.parse(options.body).digest });
    const ended = answer.then(() => unanswered.delete(ended), () => unanswered.delete(ended));
    unanswered.add(ended);
    return answer;
  };

  const clicked = new Set();
  addEventListener("click", (event) => clicked.add(event.pointerType), true);

  const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));

  window.witness = async () => {
    do await Promise.all([...unanswered, frame()]);
    while (unanswered.size);
    return {
      URL: location.hash,
      Ref: refOnScreen(),
      Dialog: document.querySelector("dialog").open,
      Settling: visible(".go.settling").length > 0,
      Decidable: visible(".ticket[data-state=pending] .go").length > 0,
      Rows: visible(".row").map(middle),
      Buttons: visible(".go, .stop").map(middle),
      Ways: visible(".back, .next, .earlier a").map(middle),
      ClickedBy: [...clicked].filter(Boolean).sort(),
      Decisions: decisions,
    };
  };
})()
