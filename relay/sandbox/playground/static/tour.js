// The arrow keys turn the tour's pages, and a form that is on its way shows it.
const KEYS = { ArrowRight: "next", ArrowLeft: "previous" };

addEventListener("keydown", (event) => {
  const plain = !(event.altKey || event.ctrlKey || event.metaKey || event.shiftKey || event.repeat);
  if (plain && !event.target.closest("input, select")) document.getElementById(KEYS[event.key])?.click();
});

addEventListener("submit", (event) => {
  const button = event.target.querySelector("button");
  if (button.ariaDisabled === "true") event.preventDefault();
  button.ariaDisabled = "true";
});

// The browser's Back can bring a page back as it was left, with its button still waiting.
addEventListener("pageshow", (event) => event.persisted && location.reload());
