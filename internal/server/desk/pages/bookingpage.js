// The colour's field, its picker and the preview follow one another.
const [typed, picker, clear] = document.querySelectorAll(".colour :is(input, button)");
const preview = document.querySelector("iframe.preview");
const pencilsBlue = "#2a5885";

// colourOf gives the long form of what is typed, or nothing while that is no colour yet.
const colourOf = text => {
  const digits = (text.trim() || pencilsBlue).match(/^#?([0-9a-f]{3}|[0-9a-f]{6})$/i)?.[1].toLowerCase();
  return digits && "#" + (digits.length === 3 ? digits.replace(/./g, "$&$&") : digits);
};

let shown = new URL(preview.src).searchParams.get("colour") ?? pencilsBlue, timer;
function followColour() {
  const colour = colourOf(typed.value);
  if (!colour) return;
  picker.value = colour;
  if (colour === shown) return;
  shown = colour;
  clearTimeout(timer);
  // Setting src would add to the tab's history.
  timer = setTimeout(() => preview.contentWindow.location.replace("/?" + new URLSearchParams({preview: 1, colour})), 200);
}

function setColour(colour) {
  typed.value = colour;
  typed.dispatchEvent(new Event("input", {bubbles: true}));
}

picker.hidden = clear.hidden = false;
typed.addEventListener("input", followColour);
picker.addEventListener("input", () => setColour(picker.value));
clear.addEventListener("click", () => setColour(""));
followColour();

// Choosing a service changes the lines in place, since the form above may hold what is not yet saved.
const service = document.querySelector("#share select");
service.addEventListener("change", async () => {
  const chosen = service.value;
  const answer = await fetch("?" + new URLSearchParams({service: chosen})).catch(() => null);
  const html = await answer?.text().catch(() => "") ?? "";
  if (chosen !== service.value) return;
  const lines = new DOMParser().parseFromString(html.replace(/<style>.*?<\/style>/gs, ""), "text/html").getElementById("lines");
  if (!lines) return service.form.submit();
  lines.querySelectorAll("[data-copy]").forEach(button => button.hidden = !navigator.clipboard);
  document.getElementById("lines").replaceWith(lines);
});
