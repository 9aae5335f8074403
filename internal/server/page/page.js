// The pages work without this.

// It says when a hold has run out.
const held = document.querySelector("[data-seconds-left]");
if (held) {
  setTimeout(() => [held.hidden, held.nextElementSibling.hidden] = [true, false], 1000 * held.dataset.secondsLeft);
}

// A screen's address changes with its choices, and another language must keep them.
const screen = document.querySelector("form[data-screen]");
screen?.addEventListener("refreshed", () => {
  for (const link of document.querySelectorAll(".languages a")) {
    const address = new URL(screen.dataset.screen, location);
    address.searchParams.set("lang", link.hreflang);
    link.href = address;
  }
});

// In a frame it tells embed.js what that needs. Only the host's listed sites can be the parent, and nothing here is private.
if (parent !== self) {
  const tell = (pencil, height) => parent.postMessage({pencil, height}, "*");
  const measure = () => tell("height", Math.ceil(document.documentElement.getBoundingClientRect().height));
  new ResizeObserver(measure).observe(document.documentElement);
  addEventListener("message", ({source}) => source === parent && measure());
  addEventListener("keydown", ({key}) => key === "Escape" && tell("escape"));
  if (document.querySelector("[data-draft-done]")) tell("booked");
  // A site that is being opened must not jump to its frame.
  if (document.hasFocus()) tell("next");
}
