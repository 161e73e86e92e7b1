import { useNavigate } from "react-router-dom";
import { post, useResource } from "../api";

interface Source {
  id: string;
  name: string;
  paused: boolean;
}

const dollars = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });

function Usage() {
  const { data, error } = useResource<{ plan: string; events: number; cents: number }>("/usage");
  if (error) return <p role="alert">We could not load your usage: {error.message}</p>;
  if (!data) return <p>Loading...</p>;
  return (
    <dl>
      <dt>Plan</dt>
      <dd>{data.plan}</dd>
      <dt>Events this month</dt>
      <dd>{data.events.toLocaleString()}</dd>
      <dt>Cost so far</dt>
      <dd>{dollars.format(data.cents / 100)}</dd>
    </dl>
  );
}

function Sources() {
  const { data, error } = useResource<Source[]>("/sources");
  if (error) return <p role="alert">We could not load your sources: {error.message}</p>;
  return (
    <ul>
      {data?.map((source) => {
        const address = `${window.location.origin}/in/${source.id}`;
        return (
          <li key={source.id}>
            {source.name} {source.paused && <em>paused</em>} <code>{address}</code>
            <button onClick={() => navigator.clipboard.writeText(address)}>Copy</button>
          </li>
        );
      })}
    </ul>
  );
}

export function Account() {
  const navigate = useNavigate();
  return (
    <section>
      <h1>Account</h1>
      <Usage />
      <h2>Sources</h2>
      <Sources />
      <button onClick={() => post("/auth/sign-out").then(() => navigate("/sign-in"))}>Sign out</button>
    </section>
  );
}
