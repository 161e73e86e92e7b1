import { useState } from "react";
import { useResource } from "../api";

interface Delivery {
  id: number;
  event_id: string;
  url: string;
  attempt: number;
  status: number | null;
  duration_ms: number;
  created_at: string;
}

const failed = ({ status }: Delivery) => status === null || status >= 300;

export function Deliveries() {
  const { data, error } = useResource<Delivery[]>("/deliveries");
  const [onlyFailed, setOnlyFailed] = useState(false);

  if (error) return <p role="alert">We could not load your deliveries: {error.message}</p>;
  if (!data) return <p>Loading...</p>;

  return (
    <section>
      <h1>Deliveries</h1>
      <label>
        <input type="checkbox" checked={onlyFailed} onChange={(event) => setOnlyFailed(event.target.checked)} />
        Only failed
      </label>
      <table>
        <tbody>
          {(onlyFailed ? data.filter(failed) : data).map((delivery) => (
            <tr key={delivery.id}>
              <td>{new Date(delivery.created_at).toLocaleString()}</td>
              <td>{delivery.event_id}</td>
              <td>{delivery.url}</td>
              <td>Attempt {delivery.attempt + 1}</td>
              <td>{delivery.status ?? "No answer"}</td>
              <td>{delivery.duration_ms} ms</td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
