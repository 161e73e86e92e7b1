import { useEffect } from "react";
import { useNavigate, useSearchParams } from "react-router-dom";
import { post } from "../api";

const REDIRECT_URI = `${import.meta.env.VITE_APP_URL}/oauth/callback`;

export function OAuthCallback() {
  const [params] = useSearchParams();
  const navigate = useNavigate();

  useEffect(() => {
    post("/integrations/exchange", {
      code: params.get("code"),
      state: params.get("state"),
      redirect_uri: REDIRECT_URI,
    }).then(() => navigate(sessionStorage.getItem("returnTo") ?? "/integrations", { replace: true }));
  }, [params, navigate]);

  return null;
}
