import { type FormEvent, useState } from "react";
import { useSearchParams } from "react-router-dom";
import { post } from "../api";

export function SignIn() {
  const [params] = useSearchParams();
  const [email, setEmail] = useState("");
  const [state, setState] = useState<"idle" | "sending" | "sent" | "failed">("idle");

  function submit(event: FormEvent) {
    event.preventDefault();
    setState("sending");
    post("/auth/link", { email }).then(
      () => setState("sent"),
      () => setState("failed"),
    );
  }

  if (state === "sent") return <p>If {email} has an account, a link is on its way.</p>;

  return (
    <form onSubmit={submit}>
      <h1>Sign in</h1>
      {params.has("expired") && <p role="alert">That link has expired. Ask for a new one.</p>}
      {state === "failed" && <p role="alert">We could not send the link. Please try again.</p>}
      <label>
        Work email
        <input type="email" required value={email} onChange={(event) => setEmail(event.target.value)} />
      </label>
      <button disabled={state === "sending"}>Email me a link</button>
    </form>
  );
}
