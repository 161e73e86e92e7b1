import { useState } from "react";
import { Navigate } from "react-router-dom";
import { post, useResource } from "../api";
import { type Integration, IntegrationSetup } from "../integrations/IntegrationSetup";
import { loadProgress, saveProgress, STEPS } from "./steps";

export function Onboarding() {
  const [progress, setProgress] = useState(loadProgress);
  const [answer, setAnswer] = useState("");
  const [problem, setProblem] = useState<string>();
  const integrations = useResource<Integration[]>("/integrations");

  const step = STEPS[progress.step];
  if (!step) return <Navigate to="/deliveries" />;
  const ready = step.id === "integration" ? integrations.data?.some(({ connected }) => connected) : answer !== "";

  async function advance() {
    const next = { ...progress, step: progress.step + 1 };
    if (step.id === "source") next.sourceId = (await post<{ id: string }>("/sources", { name: answer })).id;
    if (step.id === "endpoint") await post(`/sources/${progress.sourceId}/endpoints`, { url: answer });
    saveProgress(next);
    setProgress(next);
    setAnswer("");
    setProblem(undefined);
  }

  return (
    <main>
      <p>
        Step {progress.step + 1} of {STEPS.length}
      </p>
      <h1>{step.title}</h1>
      <p>{step.hint}</p>
      {step.id === "integration" ? (
        <IntegrationSetup />
      ) : (
        <input aria-label={step.title} value={answer} onChange={(event) => setAnswer(event.target.value)} />
      )}
      {problem && <p role="alert">{problem}</p>}
      <button disabled={!ready} onClick={() => advance().catch((error) => setProblem(error.message))}>
        Continue
      </button>
    </main>
  );
}
