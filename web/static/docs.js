// Shows this port's document in Swagger UI.

const { api, operations } = document.documentElement.dataset;
const root = new URL(api, location.href).href.replace(/\/$/, "");
const viewer = document.getElementById("viewer");

try {
  const { getOpenapi } = JSON.parse(operations);
  if (!getOpenapi) throw new Error("This port's spec has no operation getOpenapi.");
  const response = await fetch(root + getOpenapi[1]);
  if (!response.ok) throw new Error(`The server answered ${response.status}.`);
  // Only the browser knows the address for "Try it out" behind every kind of proxy.
  const spec = { ...(await response.json()), servers: [{ url: root }] };
  document.title = `${spec.info.title} · moorage`;
  SwaggerUIBundle({ spec, domNode: viewer, validatorUrl: null, deepLinking: true });
} catch (error) {
  viewer.textContent = `The document cannot be shown. ${error.message}`;
}
