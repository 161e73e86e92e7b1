// An order that we will not take. The café is shown the message.
export class Refusal extends Error {}
