import { useState } from "react";
import { post, useResource } from "../api";

export interface Integration {
  provider: "linear" | "github";
  connected: boolean;
}

const NAMES = { linear: "Linear", github: "GitHub" };

export function IntegrationSetup() {
  const { data, error } = useResource<Integration[]>("/integrations");
  const [problem, setProblem] = useState<string>();

  async function connect(provider: string) {
    try {
      const { url } = await post<{ url: string }>(`/integrations/${provider}/authorize`);
      sessionStorage.setItem("returnTo", window.location.pathname);
      window.location.assign(url);
    } catch (failure) {
      setProblem((failure as Error).message);
    }
  }

  if (error) return <p role="alert">We could not load your integrations: {error.message}</p>;

  return (
    <ul>
      {problem && <li role="alert">{problem}</li>}
      {data?.map(({ provider, connected }) => (
        <li key={provider}>
          {NAMES[provider]} {connected ? "is connected" : <button onClick={() => connect(provider)}>Connect</button>}
        </li>
      ))}
    </ul>
  );
}
