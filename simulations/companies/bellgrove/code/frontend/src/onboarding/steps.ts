export const STEPS = [
  { id: "source", title: "Name your first source", hint: "Most teams name it after the tool that sends the events." },
  { id: "integration", title: "Connect a tool", hint: "Connect Linear or GitHub. It takes about a minute." },
  { id: "endpoint", title: "Add an endpoint", hint: "The https address where you want your events." },
] as const;

export interface Progress {
  step: number;
  sourceId?: string;
}

export function loadProgress(): Progress {
  return JSON.parse(localStorage.getItem("onboarding") ?? '{"step": 0}');
}

export function saveProgress(progress: Progress): void {
  localStorage.setItem("onboarding", JSON.stringify(progress));
}
